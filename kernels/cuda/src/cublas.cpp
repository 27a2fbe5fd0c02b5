#include "cublas.hpp"

#include <algorithm>

#include "borrowed_handle.hpp"
#include "cublas_lt.hpp"
#include "cublas_terms.hpp"
#include "factors.hpp"
#include "reel/core/allocator.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/backend.hpp"

namespace reel::kernels::cuda {
namespace {

cublasHandle_t create_handle(Device device, cudaStream_t stream) {
  const auto check = [&](cublasStatus_t status) {
    if (status != CUBLAS_STATUS_SUCCESS)
      fail("cuBLAS could not start on {}: {}", device, CUBLAS(cublasGetStatusString)(status));
  };
  // A handle allocates its own workspace, so cached blocks may be in its way.
  cublasHandle_t handle = nullptr;
  if (CUBLAS(cublasCreate_v2)(&handle) != CUBLAS_STATUS_SUCCESS) {
    allocator(device).empty_cache();
    check(CUBLAS(cublasCreate_v2)(&handle));
  }
  check(CUBLAS(cublasSetStream_v2)(handle, stream));
  check(CUBLAS(cublasSetMathMode)(handle, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
  return handle;
}

/// The stack itself if cuBLAS can read it; else a copy, in which matrices that were shared still are.
Array readable(const Array& stack) {
  if (reading_of(stack)) return stack;
  Array distinct = stack;
  for (int dim = 0; dim < stack.rank() - 2; ++dim) {
    if (stack.stride(dim) == 0) distinct = distinct.slice(dim, 0, 1);
  }
  return as_dense(distinct, stack.dtype()).expand(stack.shape());
}

struct Product {
  Array out, a, b;

  int batch_rank() const { return out.rank() - 2; }

  /// Leaves the fewest batch dimensions, and at least one.
  void merge_batches() {
    if (batch_rank() == 0) *this = {out.unsqueeze(0), a.unsqueeze(0), b.unsqueeze(0)};
    for (int dim = batch_rank() - 2; dim >= 0; --dim) {
      Array merged[] = {with_merged(out, dim), with_merged(a, dim), with_merged(b, dim)};
      if (std::ranges::all_of(merged, &Array::defined)) *this = {merged[0], merged[1], merged[2]};
    }
  }

  /// With `dim` and the next as one dimension; undefined if they do not step evenly.
  static Array with_merged(const Array& stack, int dim) {
    if (stack.size(dim) == 1) return stack.select(dim, 0);
    if (stack.size(dim + 1) == 1) return stack.select(dim + 1, 0);
    if (stack.stride(dim) != stack.size(dim + 1) * stack.stride(dim + 1)) return {};
    const Array inner = stack.select(dim, 0);
    Shape shape = inner.shape();
    shape[dim] *= stack.size(dim);
    return inner.as_strided(shape, inner.strides(), inner.offset());
  }

  /// cuBLAS steps along one batch dimension. Whether the calls for the others are so many, and so small, that
  /// copying the operands is quicker.
  bool is_scattered() const {
    const Shape batches = out.shape().slice(0, batch_rank());
    const std::int64_t calls = batches.numel() / *std::ranges::max_element(batches);
    return calls > 8 && (a.numel() + b.numel()) / calls < 1'000'000;
  }

  void run(cublasHandle_t handle, Write write) const {
    if (batch_rank() == 1) return run_batch(handle, write);
    const Shape batches = out.shape().slice(0, batch_rank());
    const auto dim = static_cast<int>(std::ranges::min_element(batches) - batches.begin());
    for (std::int64_t i = 0; i < batches[dim]; ++i)
      Product{out.select(dim, i), a.select(dim, i), b.select(dim, i)}.run(handle, write);
  }

  /// Row-major out = a b is column-major out^T = b^T a^T, so b comes first.
  void run_batch(cublasHandle_t handle, Write write) const {
    const Factors factors(a.dtype(), write);
    const auto [b_operation, b_step] = *reading_of(b);
    const auto [a_operation, a_step] = *reading_of(a);
    const std::int64_t out_step = *line_step(out, 1, 2);
    const cublasComputeType_t compute = compute_type_for(a.dtype());
    const cublasStatus_t status =
        out.size(0) == 1
            ? CUBLAS(cublasGemmEx_64)(handle, b_operation, a_operation, out.size(2), out.size(1), a.size(2),
                                      factors.alpha(),                                 //
                                      b.data(), data_type(b), b_step,                  //
                                      a.data(), data_type(a), a_step, factors.beta(),  //
                                      out.data(), data_type(out), out_step, compute, CUBLAS_GEMM_DEFAULT)
            : CUBLAS(cublasGemmStridedBatchedEx_64)(
                  handle, b_operation, a_operation, out.size(2), out.size(1), a.size(2), factors.alpha(),  //
                  b.data(), data_type(b), b_step, b.stride(0),                                             //
                  a.data(), data_type(a), a_step, a.stride(0), factors.beta(),                             //
                  out.data(), data_type(out), out_step, out.stride(0),                                     //
                  out.size(0), compute, CUBLAS_GEMM_DEFAULT);
    if (status != CUBLAS_STATUS_SUCCESS) {
      const bool is_too_old = a.dtype() == bfloat16 && !reel::cuda::is_bf16_supported(out.device());
      fail("cuBLAS could not multiply {} {} by {} on {}: {}{}", a.dtype(), a.shape(), b.shape(), out.device(),
           CUBLAS(cublasGetStatusString)(status),
           is_too_old ? "; this card is older than compute capability 8.0, so use float16 or float32" : "");
    }
  }
};

}  // namespace

void multiply_with_bias(const Array& out, const Array& a, const Array& b, const Array& bias) {
  if (try_cublas_lt(out, a, b, bias, Write::replace)) return;
  // cuBLAS adds what the result held before it rounds.
  backend(out).copy(out, bias);
  multiply(out, a, b, Write::add);
}

void multiply(const Array& out, const Array& a, const Array& b, Write write) {
  if (out.numel() == 0) return;
  if (a.numel() == 0) {
    if (write == Write::replace) backend(out).fill(out, 0);
    return;
  }
  Product product{out, readable(a), readable(b)};
  if (try_cublas_lt(out, product.a, product.b, {}, write)) return;
  product.merge_batches();
  if (product.is_scattered()) {
    product = {product.out, as_dense(product.a, a.dtype()), as_dense(product.b, b.dtype())};
    product.merge_batches();
  }
  product.run(BorrowedHandle(out.device(), create_handle), write);
}

}  // namespace reel::kernels::cuda
