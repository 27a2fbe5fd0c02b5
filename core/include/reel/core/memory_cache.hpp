#pragma once

#include <cstdint>

// reel keeps the memory of freed tensors, since the next step will ask for the same sizes.

namespace reel {

/// The most bytes that each cache keeps: that of the CPU's large blocks, each thread's of small ones, and
/// each GPU's. At first there is no limit. Throws Error for a negative one.
/// Other threads and GPUs follow it at a later allocation.
void set_cache_limit(std::int64_t bytes);
/// What `set_cache_limit` was last given.
std::int64_t get_cache_limit();

/// Gives the CPU's large blocks, and this thread's small ones, back to the system. A GPU has
/// `cuda::empty_cache`.
void release_cached_memory();

}  // namespace reel
