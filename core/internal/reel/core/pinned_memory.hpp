#pragma once

#include <cstddef>

namespace reel::detail {

/// Memory of the host that a GPU can copy to and from directly. The CudaRuntime is one of these too.
class PinnedMemory {
 public:
  virtual ~PinnedMemory() = default;

  /// For the device of that index. It is slow, so keep the block. Throws Error when there is not enough.
  virtual void* allocate_pinned(std::size_t bytes, int index) = 0;
  virtual void free_pinned(void* block) noexcept = 0;
};

}  // namespace reel::detail
