// The matrix product: cuBLAS for floats, with the bias and the activation around it, and a plain kernel for
// integers.

#include <cmath>

#include "cublas.hpp"
#include "cuda_backend.hpp"
#include "reel/core/dispatch.hpp"
#include "values.cuh"

namespace reel::kernels::cuda {
namespace {

/// `sums` may be `out` itself.
template <class T>
__global__ void finish_product(Values out, const T* sums, Strided<1> bias, Activation activation,
                               std::int64_t count) {
  for (const std::int64_t i : elements(count)) {
    T value = sums[i];
    if (bias) value += bias.load<T>(bias.at(i % bias.sizes[0]));
    if (activation == Activation::relu && value <= 0) value = 0;  // NaN stays NaN
    out.store_float(i, activation == Activation::tanh ? std::tanh(value) : value);
  }
}

/// Integer products are rare, and get a thread for each element. Unsigned sums wrap, as the result must.
__global__ void multiply_integers(Values out, Strided<3> a, Strided<3> b, Strided<1> bias) {
  const std::int64_t rows = a.sizes[1];
  const std::int64_t columns = b.sizes[2];
  for (const std::int64_t i : elements(a.sizes[0] * rows * columns)) {
    const std::int64_t batch = i / columns / rows;
    const std::int64_t row = i / columns % rows;
    const std::int64_t column = i % columns;
    auto sum = static_cast<std::uint64_t>(bias ? bias.load<std::int64_t>(bias.at(column)) : 0);
    for (std::int64_t k = 0; k < a.sizes[2]; ++k) {
      sum += static_cast<std::uint64_t>(a.load<std::int64_t>(a.at(batch, row, k))) *
             static_cast<std::uint64_t>(b.load<std::int64_t>(b.at(batch, k, column)));
    }
    out.store(i, static_cast<std::int64_t>(sum));
  }
}

/// With one batch dimension.
Array as_stack(const Array& matrices) {
  const int rank = matrices.rank();
  const Shape shape{matrices.shape().slice(0, rank - 2).numel(), matrices.size(rank - 2),
                    matrices.size(rank - 1)};
  const Array view = matrices.try_view(shape);
  return view.defined() ? view : as_dense(matrices, matrices.dtype()).try_view(shape);
}

void multiply_floats(const Array& out, const Array& a, const Array& b, const Array& bias,
                     Activation activation) {
  const DType wide = compute_type(out.dtype());
  const DType operands = a.dtype() == b.dtype() && compute_type(a.dtype()) == wide ? a.dtype() : wide;
  const auto multiply_into = [&](const Array& sums) {
    multiply(sums, as_dtype(a, operands), as_dtype(b, operands), Write::replace);
  };
  const bool is_direct = activation == Activation::none && (out.dtype() == operands || out.dtype() == wide);
  if (is_direct && !bias.defined()) return multiply_into(out);
  if (is_direct && bias.dtype() == out.dtype())
    return multiply_with_bias(out, as_dtype(a, operands), as_dtype(b, operands), bias);
  const Array sums = out.dtype() == wide ? out : Array::empty(out.shape(), wide, out.device());
  multiply_into(sums);
  dispatch_float(wide, [&]<class T>(T) {
    launch(out.device(), finish_product<T>, grid_for(out.numel()), out, sums.data<T>(), bias, activation,
           out.numel());
  });
}

}  // namespace

void CudaBackend::matmul(const Array& out, const Array& a, const Array& b, const Array& bias,
                         Activation activation) const {
  if (out.numel() == 0) return;
  if (is_floating_point(out.dtype())) return multiply_floats(out, a, b, bias, activation);
  launch(out.device(), multiply_integers, grid_for(out.numel()), out, as_stack(a), as_stack(b), bias);
}

}  // namespace reel::kernels::cuda
