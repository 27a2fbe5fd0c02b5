#pragma once

#include <bit>
#include <cstddef>

// Blocks are cached by size class: multiples of 64 bytes up to 512, then four classes to each
// doubling, which wastes less than a fifth of a block.

namespace reel::detail {

inline constexpr std::size_t block_alignment = 64;
inline constexpr int size_classes = 8 + 4 * 55;
/// Larger blocks are cached for the whole process, behind a lock.
inline constexpr std::size_t largest_pooled = std::size_t{32} << 10U;

#if defined(__SANITIZE_ADDRESS__)
#define REEL_ADDRESS_SANITIZER 1
#elif defined(__has_feature)
#define REEL_ADDRESS_SANITIZER __has_feature(address_sanitizer)
#else
#define REEL_ADDRESS_SANITIZER 0
#endif
/// Rounding up would hide a read past the end from AddressSanitizer, and reuse a read after free.
inline constexpr bool caches_blocks = !REEL_ADDRESS_SANITIZER;

constexpr int size_class(std::size_t bytes) {
  if (bytes <= 512) return bytes == 0 ? 0 : static_cast<int>((bytes - 1) / 64);
  const int doubling = static_cast<int>(std::bit_width(bytes - 1)) - 1;
  return 8 + 4 * (doubling - 9) + static_cast<int>(((bytes - 1) >> (doubling - 2)) & 3U);
}

constexpr std::size_t class_bytes(int index) {
  if (index < 8) return 64 * (static_cast<std::size_t>(index) + 1);
  return (5 + static_cast<std::size_t>(index % 4)) << (7 + (index - 8) / 4);
}

/// Free blocks of one class, linked through their first bytes.
class FreeList {
 public:
  bool empty() const { return first_ == nullptr; }
  void push(void* block) {
    *static_cast<void**>(block) = first_;
    first_ = block;
  }
  void* pop() {
    void* block = first_;
    first_ = *static_cast<void**>(block);
    __builtin_prefetch(first_);  // the next pop reads it
    return block;
  }
  const void* first() const { return first_; }

 private:
  void* first_ = nullptr;
};

}  // namespace reel::detail
