#pragma once

#include "reel/kernels/arguments.hpp"

namespace reel::kernels::cuda {

/// out = a b, or out += a b, on cuBLAS, for out [..., M, N], a [..., M, K] and b [..., K, N].
///
/// a and b have any strides and one floating-point dtype. `out` has that or its compute type, and rows that
/// are dense. Sums are kept in the compute type, and rounded once.
void multiply(const Array& out, const Array& a, const Array& b, Write write);
/// out = a b + bias, likewise rounded once. The bias is [N], in the dtype of `out`.
void multiply_with_bias(const Array& out, const Array& a, const Array& b, const Array& bias);

}  // namespace reel::kernels::cuda
