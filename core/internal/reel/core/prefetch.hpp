#pragma once

#include <cstdint>

namespace reel {

inline constexpr std::int64_t cache_line = 64;

/// Asks for `bytes` bytes that begin `ahead` bytes past `here`. They need not exist.
[[gnu::always_inline]] inline void prefetch(const void* here, std::int64_t ahead, std::int64_t bytes = 1) {
  const std::uintptr_t first = reinterpret_cast<std::uintptr_t>(here) + ahead;
#pragma GCC unroll 4
  for (std::int64_t i = 0; i < bytes; i += cache_line)
    __builtin_prefetch(reinterpret_cast<const void*>(first + i));
  asm volatile("");  // GCC drops calls of a function that only prefetches
}

}  // namespace reel
