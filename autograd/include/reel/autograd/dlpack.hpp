#pragma once

#include "reel/autograd/tensor.hpp"

/// From <dlpack/dlpack.h>, which only a program that looks inside one needs.
struct DLManagedTensor;

namespace reel {

/// Lends x's memory to another library, without a copy. The memory stays alive until the result's `deleter`
/// is called, once, from any thread. The tape does not see writes through it. On a GPU, this waits for the
/// work that reel has queued.
[[nodiscard]] DLManagedTensor* to_dlpack(const Tensor& x);

/// A leaf that shares another library's memory, and calls the `deleter` when the last tensor that uses the
/// memory goes. If this throws Error, as for a dtype, device or layout that reel lacks, `managed` is still
/// the caller's.
Tensor from_dlpack(DLManagedTensor* managed, Site site = {});

}  // namespace reel
