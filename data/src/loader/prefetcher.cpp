#include "reel/data/prefetcher.hpp"

#include <utility>

#include "reel/kernels/runtime.hpp"
#include "reel/kernels/thread_limit.hpp"

namespace reel::detail {

Prefetcher::Prefetcher(std::function<FetchedBatch(std::int64_t)> fetch, std::int64_t first, std::int64_t end,
                       std::int64_t depth)
    : thread_([this, fetch = std::move(fetch), first, end, depth, threads = get_num_threads()] {
        const ThreadLimit inherited(threads);
        for (std::int64_t batch = first; batch < end && wait_for_room(depth); ++batch) {
          FetchedBatch fetched = fetch(batch);
          const std::lock_guard lock(mutex_);
          ready_.push_back(std::move(fetched));
          changed_.notify_all();
        }
      }) {}

Prefetcher::~Prefetcher() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

FetchedBatch Prefetcher::take() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !ready_.empty(); });
  FetchedBatch fetched = std::move(ready_.front());
  ready_.pop_front();
  changed_.notify_all();
  return fetched;
}

bool Prefetcher::wait_for_room(std::int64_t depth) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return stopping_ || std::ssize(ready_) < depth; });
  return !stopping_;
}

}  // namespace reel::detail
