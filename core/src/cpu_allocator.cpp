// The CPU's caching allocator. Fresh memory costs a page fault every 4 KB, which takes longer than most
// kernels do, and a training step asks for the same sizes as the step before.

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "reel/core/allocator.hpp"
#include "reel/core/cuda_runtime.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/huge_pages.hpp"
#include "reel/core/memory_cache.hpp"
#include "reel/core/poison.hpp"
#include "reel/core/pool.hpp"
#include "size_classes.hpp"

namespace reel {
namespace {

using detail::class_bytes;
using detail::size_class;

std::atomic<bool> poisoning{false};

/// Null when the system has no more.
void* system_allocate(std::size_t bytes) {
  constexpr std::size_t beyond_any_machine = std::size_t{1} << 40U;  // also the sanitizers' limit
  if (bytes >= beyond_any_machine) return nullptr;
  void* block = nullptr;
  if (posix_memalign(&block, bytes >= huge_page ? huge_page : detail::block_alignment, bytes) != 0) {
    return nullptr;
  }
  prefer_huge_pages(block, bytes);
  return block;
}

class CpuAllocator final : public Allocator {
 public:
  void* allocate(std::size_t bytes) override {
    void* block = bytes <= detail::largest_pooled ? detail::pool_allocate(bytes) : allocate_large(bytes);
    const auto size = static_cast<std::int64_t>(bytes);
    const std::int64_t live = live_.fetch_add(size, std::memory_order_relaxed) + size;
    if (live > peak_.load(std::memory_order_relaxed)) peak_.store(live, std::memory_order_relaxed);
    if (poisoning.load(std::memory_order_relaxed)) std::memset(block, 0xff, bytes);
    return block;
  }

  void deallocate(void* block, std::size_t bytes) noexcept override {
    live_.fetch_sub(static_cast<std::int64_t>(bytes), std::memory_order_relaxed);
    if (bytes <= detail::largest_pooled) {
      detail::pool_free(block, bytes);
    } else if (!detail::caches_blocks || !keep(block, size_class(bytes))) {
      std::free(block);
    }
  }

  MemoryStats stats() const override { return {live_, peak_, cached_}; }
  void reset_peak() override { peak_ = live_.load(); }

  void empty_cache() override {
    const std::lock_guard lock(mutex_);
    for (detail::FreeList& list : lists_) {
      while (!list.empty()) std::free(list.pop());
    }
    cached_ = 0;
  }

 private:
  /// False if the cache is full.
  bool keep(void* block, int index) {
    const auto block_bytes = static_cast<std::int64_t>(class_bytes(index));
    const std::lock_guard lock(mutex_);
    if (cached_ + block_bytes > get_cache_limit()) return false;
    lists_[index].push(block);
    cached_ += block_bytes;
    return true;
  }

  void* allocate_large(std::size_t bytes) {
    const int index = size_class(bytes);
    const std::size_t block_bytes = detail::caches_blocks ? class_bytes(index) : bytes;
    {
      const std::lock_guard lock(mutex_);
      if (!lists_[index].empty()) {
        cached_ -= static_cast<std::int64_t>(block_bytes);
        return lists_[index].pop();
      }
    }
    // A cache much larger than the program has ever needed at once holds sizes that it has left behind.
    constexpr std::int64_t always_allowed = std::int64_t{64} << 20U;
    if (cached_ > always_allowed + 2 * peak_) empty_cache();
    if (void* block = system_allocate(block_bytes)) return block;
    empty_cache();
    if (void* block = system_allocate(block_bytes)) return block;
    fail("out of memory: cannot allocate {} bytes on the cpu, with {} in use; use smaller tensors or batches",
         bytes, live_.load());
  }

  std::mutex mutex_;
  detail::FreeList lists_[detail::size_classes];
  std::atomic<std::int64_t> live_{0};
  std::atomic<std::int64_t> peak_{0};
  std::atomic<std::int64_t> cached_{0};
};

}  // namespace

Allocator& allocator(Device device) {
  if (!device.is_cpu()) return detail::cuda_runtime(device).allocator(device.index());
  static auto* const cpu = new CpuAllocator();  // never destroyed: static tensors are freed after main
  return *cpu;
}

void detail::poison_new_memory(bool on) { poisoning = on; }
bool detail::poisons_new_memory() { return poisoning.load(std::memory_order_relaxed); }

}  // namespace reel
