#pragma once

#include "reel/kernels/arguments.hpp"

namespace reel::kernels::cuda {

/// The products of cublas.hpp on cuBLASLt, which adds the optional bias as it writes, and lets its choice of
/// a kernel be kept. False, with nothing written, for stacks, for vectors, and for whatever it cannot read or
/// has no kernel for.
bool try_cublas_lt(const Array& out, const Array& a, const Array& b, const Array& bias, Write write);

}  // namespace reel::kernels::cuda
