#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "reel/core/allocator.hpp"
#include "reel/core/device.hpp"
#include "reel/core/ref.hpp"

namespace reel {

/// A block of memory on one device, shared by all the Arrays that view it.
class Storage : public detail::Counted {
 public:
  /// Allocates uninitialised memory.
  Storage(std::size_t bytes, Device device)
      : allocator_(&allocator(device)), data_(allocator_->allocate(bytes)), bytes_(bytes), device_(device) {}
  /// Borrows memory, and does not free it.
  Storage(void* data, std::size_t bytes, Device device) : data_(data), bytes_(bytes), device_(device) {}
  ~Storage() override {
    if (allocator_) allocator_->deallocate(data_, bytes_);
  }

  // Where it is, and how large.
  void* data() const { return data_; }
  std::size_t nbytes() const { return bytes_; }
  Device device() const { return device_; }
  /// False for memory that is borrowed from the program.
  bool owns_memory() const { return allocator_ != nullptr; }

  /// Counts the writes, so that the tape can tell when a value that it saved has changed.
  std::uint64_t version() const { return version_.load(std::memory_order_relaxed); }
  /// Counts one more write.
  void bump_version() { version_.store(version() + 1, std::memory_order_relaxed); }

 private:
  Allocator* allocator_ = nullptr;
  void* data_;
  std::size_t bytes_;
  Device device_;
  std::atomic<std::uint64_t> version_{0};
};

}  // namespace reel
