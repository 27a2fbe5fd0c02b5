#include <reel/reel.hpp>

#include "support/tensors.hpp"

using namespace reel;

TEST_CASE("the cache keeps to its limit, and can be released") {
  constexpr std::int64_t megabyte = 1 << 20;
  const auto cached_after_freeing_ten_megabytes = [] {
    std::vector<Tensor> tensors(10);
    for (Tensor& each : tensors) each = empty({megabyte}, {.dtype = uint8});
    tensors.clear();
    return allocator().stats().cached_bytes;
  };
  release_cached_memory();
  const std::int64_t unlimited = cached_after_freeing_ten_megabytes();  // 0 under AddressSanitizer

  const std::int64_t before = get_cache_limit();
  set_cache_limit(3 * megabyte);
  CHECK_LE(allocator().stats().cached_bytes, 3 * megabyte);
  CHECK_EQ(cached_after_freeing_ten_megabytes(), std::min(unlimited, 3 * megabyte));
  release_cached_memory();
  CHECK_EQ(allocator().stats().cached_bytes, 0);

  set_cache_limit(0);
  CHECK_EQ(cached_after_freeing_ten_megabytes(), 0);
  CHECK_EQUAL(ones({2}) + 1, tensor({2.0, 2.0}));
  set_cache_limit(before);
  CHECK_EQ(cached_after_freeing_ten_megabytes(), unlimited);
  CHECK_REFUSED(set_cache_limit(-1), "0 or more");
}
