#include "peak_watch.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "reel/core/allocator.hpp"

namespace reel::inspect {
namespace {

struct Watches {
  std::mutex mutex;
  std::vector<PeakWatch*> all;
};

Watches& watches() {
  static auto* const of_process = new Watches();  // never destroyed: a profiler may be static
  return *of_process;
}

}  // namespace

PeakWatch::PeakWatch(Device device) : device_(device) {
  const std::lock_guard lock(watches().mutex);
  for (PeakWatch* older : watches().all) older->before_last_reset_ = older->bytes_so_far();
  allocator(device).reset_peak();
  watches().all.push_back(this);
}

PeakWatch::~PeakWatch() {
  const std::lock_guard lock(watches().mutex);
  std::erase(watches().all, this);
}

std::int64_t PeakWatch::bytes() const {
  const std::lock_guard lock(watches().mutex);
  return bytes_so_far();
}

std::int64_t PeakWatch::bytes_so_far() const {
  return std::max(before_last_reset_, allocator(device_).stats().peak_bytes);
}

}  // namespace reel::inspect
