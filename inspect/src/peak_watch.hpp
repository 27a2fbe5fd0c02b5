#pragma once

#include <cstdint>

#include "reel/core/device.hpp"

namespace reel::inspect {

/// The most that tensors have held on a device while this object has lived. An allocator has only one peak,
/// which each new watch resets, so the older ones take note of it first.
class PeakWatch {
 public:
  explicit PeakWatch(Device device);
  PeakWatch(const PeakWatch&) = delete;
  PeakWatch& operator=(const PeakWatch&) = delete;
  ~PeakWatch();

  std::int64_t bytes() const;

 private:
  std::int64_t bytes_so_far() const;

  Device device_;
  std::int64_t before_last_reset_ = 0;
};

}  // namespace reel::inspect
