// cuBLAS's matrix product as a plain loop, with the rules of its manual.

#include "cublas_product.hpp"

#include <algorithm>

#include "common.hpp"
#include "emulator/emulator.hpp"

namespace reel::emulator {
namespace {

constexpr int invalid = CUBLAS_STATUS_INVALID_VALUE;
constexpr int unsupported = CUBLAS_STATUS_NOT_SUPPORTED;

DType dtype_for(cudaDataType type) {
  switch (type) {
    case CUDA_R_16F: return float16;
    case CUDA_R_16BF: return bfloat16;
    case CUDA_R_32F: return float32;
    case CUDA_R_64F: return float64;
    default: throw Objection{unsupported, "the stand-in has only real floating-point types"};
  }
}

void check_types(bool sums_stay_wide, DType a, DType b, DType c, cublasComputeType_t compute) {
  require(a == b, unsupported, "A and B differ in type");
  const bool is_half = element_size(a) == 2;
  require(c == a || (is_half && c == float32), unsupported,
          "C has neither the type of A nor, for halves, float");
  const bool computes_in_float =
      compute == CUBLAS_COMPUTE_32F || (compute == CUBLAS_COMPUTE_32F_FAST_TF32 && !is_half);
  require(a == float64 ? compute == CUBLAS_COMPUTE_64F : computes_in_float, unsupported,
          "the compute type must be 64F for doubles, and else 32F");
  require(a != bfloat16 || settings().capability >= 80, unsupported, "bfloat16 needs compute capability 8.0");
  require(element_size(c) != 2 || sums_stay_wide, unsupported,
          "partial sums may be rounded to 16 bits unless that is forbidden");
}

/// op(X), which has these rows and columns, as [batch, column, row].
Operand matrices(const char* name, const Matrices& stack, std::int64_t rows, std::int64_t columns,
                 std::int64_t count) {
  const auto [first, type, operation, leading, stride] = stack;
  const bool is_plain = operation == CUBLAS_OP_N;
  require(is_plain || operation == CUBLAS_OP_T || operation == CUBLAS_OP_C, invalid, "no such operation");
  if (leading < std::max<std::int64_t>(1, is_plain ? rows : columns))
    throw Objection{invalid,
                    std::string("the leading dimension of ") + name + " is less than its rows as stored"};
  require(stride >= 0, invalid, "a batch stride is negative");
  Operand operand{first,
                  dtype_for(type),
                  {count, columns, rows},
                  {stride, is_plain ? leading : 1, is_plain ? 1 : leading}};
  operand.check(name, element_size(operand.dtype), invalid);
  return operand;
}

/// Whether the matrices follow one another, or lie side by side within the leading dimension.
bool are_apart(std::int64_t m, std::int64_t n, std::int64_t leading, std::int64_t stride,
               std::int64_t count) {
  return count == 1 || stride >= (n - 1) * leading + m ||
         (stride >= m && (count - 1) * stride + m <= leading);
}

}  // namespace

void queue_product(cudaStream_t stream, const Product& product) {
  const std::int64_t m = product.m, n = product.n, k = product.k, batches = product.batches;
  require(m > 0 && n > 0 && k > 0 && batches > 0, invalid, "a size is negative, or is 0 and left to cuBLAS");
  const Operand left = matrices("A", product.a, m, k, batches);
  const Operand right = matrices("B", product.b, k, n, batches);
  const Operand out = matrices("C", product.c, m, n, batches);
  require(are_apart(m, n, product.c.leading, product.c.stride, batches), invalid,
          "the matrices of C overlap");
  const Operand bias{product.bias, out.dtype, {batches, n, m}, {0, 0, 1}};
  if (bias.first) bias.check("the bias", element_size(bias.dtype), invalid);
  check_types(product.sums_stay_wide, left.dtype, right.dtype, out.dtype, product.compute);
  const DType factor_type = product.compute == CUBLAS_COMPUTE_64F ? float64 : float32;
  const double scale = read_factor(product.alpha, factor_type, invalid);
  const double keep = read_factor(product.beta, factor_type, invalid);
  require(scale != 0, invalid, "alpha is 0, as a double would be that is read as a float");
  const bool in_tf32 = product.in_tf32 || product.compute == CUBLAS_COMPUTE_32F_FAST_TF32;

  count("cublasGemm");
  enqueue(stream, [=] {
    const std::vector<double> a_values = left.load(in_tf32);
    const std::vector<double> b_values = right.load(in_tf32);
    std::vector<double> sums(batches * n * m);
    for (std::int64_t column = 0; column < batches * n; ++column) {
      for (std::int64_t l = 0; l < k; ++l)
        add_multiple(&sums[column * m], b_values[column * k + l], &a_values[(column / n * k + l) * m], m);
    }
    if (bias.first) add_multiple(sums.data(), 1 / scale, bias.load().data(), batches * n * m);
    out.store(sums, scale, keep);
  });
}

}  // namespace reel::emulator
