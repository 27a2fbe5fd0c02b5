#include "parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "reel/kernels/runtime.hpp"

namespace reel::experiment {

void for_each_in_parallel(std::int64_t count, const std::function<void(std::int64_t)>& work) {
  if (count == 1) return work(0);
  std::atomic<std::int64_t> next = 0;
  std::atomic<std::int64_t> first_failed = count;
  std::exception_ptr failure;
  std::mutex mutex;
  const auto take_work = [&](int) {
    for (std::int64_t number = next++; number < first_failed; number = next++) {
      try {
        work(number);
      } catch (...) {
        const std::lock_guard lock(mutex);
        if (number > first_failed) return;
        first_failed = number;
        failure = std::current_exception();
      }
    }
  };
  const int threads = get_num_threads();
#ifdef REEL_THREAD_SANITIZER  // which cannot see into oneTBB
  std::vector<std::jthread> workers;
  for (int i = 0; i < threads; ++i) workers.emplace_back(take_work, i);
  workers.clear();
#else
  tbb::task_arena(threads).execute([&] { tbb::parallel_for(0, threads, take_work); });
#endif
  if (failure) std::rethrow_exception(failure);
}

}  // namespace reel::experiment
