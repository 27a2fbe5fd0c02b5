#pragma once

#include <cstddef>
#include <cstdint>

#include "reel/core/device.hpp"

namespace reel {

/// The use of one device's memory.
struct MemoryStats {
  std::int64_t live_bytes = 0;    ///< held by tensors now
  std::int64_t peak_bytes = 0;    ///< the most that `live_bytes` has been since `reset_peak`
  std::int64_t cached_bytes = 0;  ///< in large blocks that are kept for reuse
};

/// The source of one device's memory. Every method may be called from any thread.
class Allocator {
 public:
  virtual ~Allocator() = default;

  /// Uninitialised memory, aligned to 64 bytes. Throws Error when there is not enough.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Takes back a block, with the size that was asked for.
  virtual void deallocate(void* block, std::size_t bytes) noexcept = 0;

  /// The use so far.
  virtual MemoryStats stats() const = 0;
  /// Starts the peak again from what is live now.
  virtual void reset_peak() = 0;
  /// Returns the cached blocks to the system.
  virtual void empty_cache() = 0;
};

/// Throws Error for a device that this program cannot use.
Allocator& allocator(Device device = {});

}  // namespace reel
