#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"

// Every rank must make these calls in the same order, with tensors of one shape and dtype, or all get a
// MismatchError. Strides and devices may differ. The tensor is written in place, off the tape.

namespace reel::distributed {

/// How `all_reduce` combines the ranks' elements.
enum class ReduceOp : std::uint8_t { sum, avg, product, min, max };

/// Gives each rank's tensor the combination of all of them. 16-bit numbers are combined in float32.
void all_reduce(const Tensor& tensor, ReduceOp op = ReduceOp::sum);

/// Gives each rank's tensor the values of the rank `src`.
void broadcast(const Tensor& tensor, int src = 0);

/// Returns when every rank has called it.
void barrier();

}  // namespace reel::distributed
