#pragma once

#include <cstdint>
#include <span>

#include "reel/autograd/tensor.hpp"

// MPI sees only the host's memory, in one piece.

namespace reel::distributed {

/// A new 1-d tensor on the CPU, for values that come from `device` or go there. For a GPU it is pinned.
Tensor host_memory(std::int64_t numel, DType dtype, Device device);

/// The same for a moment. Pinning is slow, so one block for each `use`, 0 or 1, is kept and given out again.
Tensor host_scratch(int use, std::int64_t numel, DType dtype, Device device);

/// Gives the tensors the values that they have on the rank `src`, in one message, and returns its bytes. The
/// ranks have met.
std::int64_t broadcast_together(std::span<const Tensor> tensors, int src);

}  // namespace reel::distributed
