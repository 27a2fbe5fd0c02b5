#include "reel/core/pool.hpp"

#include <algorithm>
#include <new>

#include "own_pool.hpp"
#include "reel/core/memory_cache.hpp"
#include "reel/core/prefetch.hpp"
#include "size_classes.hpp"

namespace reel::detail {
namespace {

// Enough for the tape of some twenty thousand small ops.
constexpr std::ptrdiff_t most_kept_bytes = std::ptrdiff_t{32} << 20U;
constexpr std::align_val_t alignment{block_alignment};

// It has no destructor, so it needs no check on each use, and outlives the thread's static tensors.
struct ThreadPool {
  FreeList lists[size_class(largest_pooled) + 1];
  std::ptrdiff_t room = 0;  // bytes that it may still keep: none until it is open, and none once closed
  std::ptrdiff_t capacity = -1;
  bool is_closed = false;
};
constinit thread_local ThreadPool pool;

struct CloseAtThreadExit {
  ~CloseAtThreadExit() {
    pool.is_closed = true;
    empty_own_pool();
  }
};

std::ptrdiff_t allowed_capacity() {
  return pool.is_closed ? 0 : std::min<std::ptrdiff_t>(most_kept_bytes, get_cache_limit());
}

[[gnu::noinline]] void* allocate_new(std::size_t bytes) {
  if (pool.capacity != allowed_capacity()) empty_own_pool();
  return ::operator new(bytes, alignment);
}

[[gnu::always_inline]] inline void* take(int index) {
  if (pool.lists[index].empty()) return allocate_new(class_bytes(index));
  pool.room += static_cast<std::ptrdiff_t>(class_bytes(index));
  void* const block = pool.lists[index].pop();
  // A long run of allocations takes block after block that has left the cache. `pop` asks for a first line.
  if (class_bytes(index) > 2 * cache_line) prefetch(pool.lists[index].first(), cache_line, 4 * cache_line);
  return block;
}

[[gnu::always_inline]] inline void keep(void* block, int index) {
  pool.room -= static_cast<std::ptrdiff_t>(class_bytes(index));
  pool.lists[index].push(block);
}

/// Most blocks are this small. In a branch of their own, the compiler cuts their class down to one shift.
bool is_small(std::size_t bytes) { return caches_blocks && bytes > 0 && bytes <= 512; }

}  // namespace

void empty_own_pool() {
  if (pool.capacity < 0) {
    thread_local const CloseAtThreadExit closer;
  }
  for (FreeList& list : pool.lists) {
    while (!list.empty()) ::operator delete(list.pop(), alignment);
  }
  pool.room = pool.capacity = allowed_capacity();
}

void* pool_allocate(std::size_t bytes) {
  if (is_small(bytes)) return take(size_class(bytes));
  if (!caches_blocks || bytes > largest_pooled) return ::operator new(bytes, alignment);
  return take(size_class(bytes));
}

void pool_free(void* block, std::size_t bytes) noexcept {
  if (is_small(bytes) && pool.room > 0) [[likely]]
    return keep(block, size_class(bytes));
  if (!caches_blocks || bytes > largest_pooled || pool.room <= 0) return ::operator delete(block, alignment);
  keep(block, size_class(bytes));
}

}  // namespace reel::detail
