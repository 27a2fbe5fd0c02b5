#include <thread>

#include "emulator/emulator.hpp"
#include "reel/core/memory_cache.hpp"
#include "reel/core/poison.hpp"
#include "reel/reel.hpp"
#include "support/tensors.hpp"

namespace reel {
namespace {

constexpr Device gpu = Device::cuda();
constexpr std::int64_t mebibyte = 1 << 20;

Tensor bytes(std::int64_t count) { return empty({count}, {.dtype = uint8, .device = gpu}); }

/// The allocator as a user has it, with nothing cached. Other tests have exact, poisoned blocks.
struct UsualAllocator {
  UsualAllocator() {
    detail::poison_new_memory(false);
    cuda::empty_cache();
  }
  ~UsualAllocator() {
    detail::poison_new_memory(true);
    emulator::settings() = settings;
    cuda::empty_cache();
  }

  const emulator::Settings settings = emulator::settings();
};

TEST_CASE_FIXTURE(UsualAllocator, "a freed block serves the next tensor of about its size, without waiting") {
  const void* const first = bytes(100'000).data_ptr();
  const std::int64_t mallocs = emulator::calls("cudaMalloc");
  const std::int64_t waits = emulator::calls("synchronize");
  const Tensor again = bytes(99'000);
  CHECK_EQ(again.data_ptr(), first);
  CHECK_EQ(emulator::calls("cudaMalloc"), mallocs);
  CHECK_NE(bytes(99'000).data_ptr(), first);
  CHECK_EQ(emulator::calls("cudaMalloc"), mallocs + 1);
  CHECK_EQ(emulator::calls("synchronize"), waits);
}

TEST_CASE_FIXTURE(UsualAllocator, "a cache above its limit is emptied at the next allocation") {
  const std::int64_t limit = get_cache_limit();
  set_cache_limit(3 * mebibyte);
  bytes(2 * mebibyte);
  const Tensor first = bytes(1000);
  CHECK_EQ(allocator(gpu).stats().cached_bytes, 2 * mebibyte);
  bytes(8 * mebibyte);
  const Tensor second = bytes(1000);
  CHECK_EQ(allocator(gpu).stats().cached_bytes, 0);
  set_cache_limit(limit);
}

TEST_CASE("a block is reused while the kernels that read it are still queued") {
  const Tensor doubled = full({1000}, 3.0, {.device = gpu}) * 2;
  const Tensor later = full({1000}, -1.0, {.device = gpu});
  CHECK_EQUAL(doubled, full({1000}, 6.0));
  CHECK_EQUAL(later, full({1000}, -1.0));
}

TEST_CASE_FIXTURE(UsualAllocator, "the statistics follow the tensors, each device by itself") {
  const std::int64_t held = cuda::memory_allocated();
  const std::int64_t reserved = cuda::memory_reserved();
  const std::int64_t on_other = cuda::memory_allocated(Device::cuda(1));
  cuda::reset_peak_memory_stats();
  {
    const Tensor odd = bytes(mebibyte - 3);
    CHECK_EQ(cuda::memory_allocated(), held + mebibyte - 3);
    CHECK_EQ(cuda::memory_allocated(Device::cuda(1)), on_other);
  }
  CHECK_EQ(cuda::memory_allocated(), held);
  CHECK_EQ(cuda::max_memory_allocated(), held + mebibyte - 3);
  CHECK_EQ(cuda::memory_reserved(), reserved + mebibyte);
  CHECK_EQ(allocator(gpu).stats().cached_bytes, mebibyte);

  cuda::empty_cache();
  cuda::reset_peak_memory_stats();
  CHECK_EQ(cuda::memory_reserved(), reserved);
  CHECK_EQ(cuda::max_memory_allocated(), held);
  CHECK_REFUSED(cuda::memory_allocated(Device::cpu()), "cpu is not a CUDA device");
}

TEST_CASE_FIXTURE(UsualAllocator,
                  "the cache is emptied before memory runs out, and a program can go on after") {
  emulator::settings().memory = cuda::memory_reserved() + 20 * mebibyte;
  const Tensor kept = full({mebibyte}, 7.0, {.device = gpu});
  bytes(12 * mebibyte);
  CHECK_EQ(bytes(8 * mebibyte).numel(), 8 * mebibyte);

  CHECK_REFUSED(bytes(17 * mebibyte), "out of memory", "17.00 MiB on cuda:0", "4.00 MiB in use",
                "8.00 MiB that were cached", "smaller");
  CHECK_REFUSED(bytes(std::int64_t{1} << 50), "out of memory", "1048576.00 GiB");
  CHECK_EQUAL(kept.narrow(0, 0, 3) + 1, full({3}, 8.0));

  // Rounded up, this would be 15 MiB.
  emulator::settings().memory -= mebibyte + mebibyte / 2;
  CHECK_EQ(bytes(14 * mebibyte + 1).numel(), 14 * mebibyte + 1);
}

TEST_CASE("memory that is being checked holds NaN, also when it is reused") {
  zeros({5}, {.device = gpu});
  CHECK_EQUAL(empty({5}, {.device = gpu}), full({5}, NAN));
}

TEST_CASE("threads share a device") {
  const std::int64_t held = cuda::memory_allocated();
  std::vector<float> sums(3);
  const auto work = [&](int share) {
    Tensor total = zeros({50}, {.device = gpu});
    for (int i = 0; i < 20; ++i) total = total + full({50}, share).to(gpu);
    sums[share] = total.sum().item<float>();
  };
  std::thread first(work, 1);
  std::thread second(work, 2);
  first.join();
  second.join();
  CHECK_EQ(sums, std::vector<float>{0, 1000, 2000});
  CHECK_EQ(cuda::memory_allocated(), held);
}

}  // namespace
}  // namespace reel
