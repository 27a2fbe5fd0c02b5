#include "reel/core/memory_cache.hpp"

#include <atomic>

#ifdef __GLIBC__
#include <malloc.h>
#endif

#include "own_pool.hpp"
#include "reel/core/allocator.hpp"
#include "reel/core/fail.hpp"

namespace reel {
namespace {

constinit std::atomic<std::int64_t> cache_limit{INT64_MAX};

}  // namespace

void set_cache_limit(std::int64_t bytes) {
  if (bytes < 0) fail("set_cache_limit: {} bytes is no size; give 0 or more", bytes);
  if (cache_limit.exchange(bytes) > bytes) release_cached_memory();
}

std::int64_t get_cache_limit() { return cache_limit.load(std::memory_order_relaxed); }

void release_cached_memory() {
  allocator().empty_cache();
  detail::empty_own_pool();
#ifdef __GLIBC__
  malloc_trim(0);  // or malloc would keep them in its turn
#endif
}

}  // namespace reel
