#include "cpu/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <memory>
#include <optional>
#include <thread>
#include <vector>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "reel/core/fail.hpp"
#include "reel/kernels/runtime.hpp"
#include "reel/kernels/thread_limit.hpp"

namespace reel {
namespace kernels::cpu {
namespace {

constexpr int most_threads = 256;
std::atomic<int> chosen_threads{0};  // 0 until someone asks
constinit thread_local int scope_limit = most_threads;

#if defined(__x86_64__)
using FloatMode = unsigned;
constexpr FloatMode flush_bits = 0x8040;  // flush to zero, and denormals are zero
FloatMode float_mode() { return _mm_getcsr(); }
void set_float_mode(FloatMode mode) { _mm_setcsr(mode); }
#elif defined(__aarch64__)
using FloatMode = std::uint64_t;
constexpr FloatMode flush_bits = FloatMode{1} << 24U;
FloatMode float_mode() {
  FloatMode mode = 0;
  asm volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
void set_float_mode(FloatMode mode) { asm volatile("msr fpcr, %0" : : "r"(mode)); }
#else
using FloatMode = unsigned;
constexpr FloatMode flush_bits = 0;
FloatMode float_mode() { return 0; }
void set_float_mode(FloatMode) {}
#endif

class FloatModeScope {
 public:
  explicit FloatModeScope(FloatMode mode) { set_float_mode(mode); }
  FloatModeScope(const FloatModeScope&) = delete;
  FloatModeScope& operator=(const FloatModeScope&) = delete;
  ~FloatModeScope() { set_float_mode(before_); }

 private:
  FloatMode before_ = float_mode();
};

/// Each calling thread has an arena of its own, so that none waits for another's kernel.
[[maybe_unused]] tbb::task_arena& arena_of(int threads) {
  thread_local std::optional<tbb::task_arena> arena;
  if (!arena || arena->max_concurrency() != threads) arena.emplace(threads);
  return *arena;
}

}  // namespace

std::int64_t Pieces::take() {
  for (; shares_left_ > 0; --shares_left_, at_ = at_ + 1 == shares_.size() ? 0 : at_ + 1) {
    Share& share = shares_[at_];
    const std::int64_t piece = shares_.size() == 1
                                   ? share.next++
                                   : std::atomic_ref(share.next).fetch_add(1, std::memory_order_relaxed);
    if (piece < share.end) return piece;
  }
  return -1;
}

void run_workers(std::int64_t pieces, Subnormals subnormals, void (*work)(const void*, Pieces&),
                 const void* context) {
  // Workers take the caller's mode, whatever they had.
  const FloatMode mode = float_mode() | (subnormals == Subnormals::flush ? flush_bits : 0);
  const int threads = get_num_threads();
  const int workers = static_cast<int>(std::clamp<std::int64_t>(pieces, 1, threads));
  Share shares[most_threads];
  for (int i = 0; i < workers; ++i) shares[i] = {pieces * i / workers, pieces * (i + 1) / workers};
  const auto run = [&](int worker) {
    const FloatModeScope scope(mode);
    Pieces own(std::span(shares, workers), worker);
    work(context, own);
  };
  if (workers == 1) return run(0);
#ifdef REEL_THREAD_SANITIZER
  // It cannot see how a oneTBB that was built without it hands work over.
  std::vector<std::jthread> others;
  for (int worker = 1; worker < workers; ++worker) others.emplace_back(run, worker);
  run(0);
#else
  arena_of(threads).execute([&] { tbb::parallel_for(0, workers, run, tbb::simple_partitioner()); });
#endif
}

std::byte* scratch() {
  struct alignas(64) Block {
    std::byte bytes[scratch_bytes];
  };
  thread_local const auto block = std::make_unique_for_overwrite<Block>();
  return block->bytes;
}

}  // namespace kernels::cpu

int get_num_threads() {
  using kernels::cpu::chosen_threads;
  if (chosen_threads.load(std::memory_order_relaxed) == 0) set_num_threads(tbb::info::default_concurrency());
  return std::min(chosen_threads.load(std::memory_order_relaxed), kernels::cpu::scope_limit);
}

ThreadLimit::ThreadLimit(int count) : outer_(kernels::cpu::scope_limit) {
  if (count < 1) fail("ThreadLimit: {} threads cannot do any work; give 1 or more", count);
  kernels::cpu::scope_limit = std::min(count, outer_);
}

ThreadLimit::~ThreadLimit() { kernels::cpu::scope_limit = outer_; }

void set_num_threads(int count) {
  if (count < 1) fail("set_num_threads: {} threads cannot do any work; give 1 or more", count);
  // oneTBB would print a warning for an arena above this limit.
  const auto allowed = tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism);
  kernels::cpu::chosen_threads = std::min({count, static_cast<int>(allowed), kernels::cpu::most_threads});
}

}  // namespace reel
