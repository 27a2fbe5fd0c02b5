#include "caching_allocator.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>

#include "context.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/memory_cache.hpp"
#include "reel/core/poison.hpp"

namespace reel::kernels::cuda {
namespace {

/// Rounding up would hide a write past the end from compute-sanitizer, and reuse a read before a write. So
/// for checking, blocks have their exact size and are filled with NaN.
bool checks_memory() {
  static const char* const asked = std::getenv("REEL_CUDA_CHECK_MEMORY");
  return (asked && *asked == '1') || detail::poisons_new_memory();
}

/// Eight sizes to each doubling, which wastes less than a ninth of a large block.
std::size_t rounded_up(std::size_t bytes) {
  const std::size_t step = std::max<std::size_t>(512, std::bit_floor(bytes) / 8);
  return (bytes + step - 1) / step * step;
}

std::string readable(std::size_t bytes) {
  const auto exact = static_cast<double>(bytes);
  if (bytes >= 1U << 30U) return text("{:.2f} GiB", exact / (1U << 30U));
  if (bytes >= 1U << 20U) return text("{:.2f} MiB", exact / (1U << 20U));
  return text("{} bytes", bytes);
}

}  // namespace

void* CachingAllocator::allocate(std::size_t bytes) {
  const bool checking = checks_memory();
  const std::size_t exact = std::max<std::size_t>(bytes, 1);  // an empty array has an address too
  const std::size_t usual = checking ? exact : rounded_up(exact);

  const std::lock_guard lock(mutex_);
  void* block = take_cached(usual);
  // Freeing waits for the device and can fail, so the limit is kept here and not when a tensor goes.
  if (stats_.cached_bytes > get_cache_limit()) release_cached();
  if (!block) block = take_new(usual);
  if (!block) {
    const std::int64_t cached = stats_.cached_bytes;
    release_cached();
    block = take_new(usual);
    if (!block) block = take_new(exact);
    if (!block) refuse(bytes, cached);
  }
  if (checking) check(cudaMemsetAsync(block, 0xff, exact, current_stream(device_)), "poisoning new memory");
  stats_.live_bytes += static_cast<std::int64_t>(bytes);
  stats_.peak_bytes = std::max(stats_.peak_bytes, stats_.live_bytes);
  return block;
}

void* CachingAllocator::allocate_for_ever(std::size_t bytes) {
  void* const block = allocate(bytes);
  const std::lock_guard lock(mutex_);
  stats_.live_bytes -= static_cast<std::int64_t>(bytes);
  return block;
}

void CachingAllocator::deallocate(void* block, std::size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  const std::size_t block_bytes = sizes_[block];
  cached_[block_bytes].push_back(block);
  stats_.cached_bytes += static_cast<std::int64_t>(block_bytes);
  stats_.live_bytes -= static_cast<std::int64_t>(bytes);
}

MemoryStats CachingAllocator::stats() const {
  const std::lock_guard lock(mutex_);
  return stats_;
}

std::int64_t CachingAllocator::reserved_bytes() const {
  const std::lock_guard lock(mutex_);
  return reserved_;
}

void CachingAllocator::reset_peak() {
  const std::lock_guard lock(mutex_);
  stats_.peak_bytes = stats_.live_bytes;
}

void CachingAllocator::empty_cache() {
  const std::lock_guard lock(mutex_);
  release_cached();
}

void* CachingAllocator::take_cached(std::size_t block_bytes) {
  const auto found = cached_.find(block_bytes);
  if (found == cached_.end() || found->second.empty()) return nullptr;
  void* const block = found->second.back();
  found->second.pop_back();
  stats_.cached_bytes -= static_cast<std::int64_t>(block_bytes);
  return block;
}

void* CachingAllocator::take_new(std::size_t block_bytes) {
  current_stream(device_);
  void* block = nullptr;
  const cudaError_t status = cudaMalloc(&block, block_bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();  // or the next launch would report it
    return nullptr;
  }
  check(status, "allocating memory");
  sizes_[block] = block_bytes;
  reserved_ += static_cast<std::int64_t>(block_bytes);
  return block;
}

void CachingAllocator::release_cached() {
  if (stats_.cached_bytes == 0) return;
  context(device_).wait();
  for (const auto& [block_bytes, blocks] : cached_) {
    while (void* const block = take_cached(block_bytes)) {
      sizes_.erase(block);
      reserved_ -= static_cast<std::int64_t>(block_bytes);
      check(cudaFree(block), "freeing memory");
    }
  }
  cached_.clear();
}

void CachingAllocator::refuse(std::size_t bytes, std::int64_t cached) const {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "asking how much memory is free");
  fail(
      "out of memory: cannot allocate {} on {}, with {} in use, even after releasing the {} that were cached "
      "({} of its {} are free); use smaller tensors or batches, autocast or checkpointing",
      readable(bytes), device_, readable(stats_.live_bytes), readable(cached), readable(free),
      readable(total));
}

}  // namespace reel::kernels::cuda
