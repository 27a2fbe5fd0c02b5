#pragma once

#include <any>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>

namespace reel::detail {

/// A batch, or what was thrown in making it.
struct FetchedBatch {
  std::any batch = {};
  std::exception_ptr failure = nullptr;
};

/// Makes the batches from `first` up to `end` in order, on a thread, and at most `depth` ahead of `take`.
class Prefetcher {
 public:
  /// `fetch` must not throw.
  Prefetcher(std::function<FetchedBatch(std::int64_t)> fetch, std::int64_t first, std::int64_t end,
             std::int64_t depth);
  Prefetcher(const Prefetcher&) = delete;
  Prefetcher& operator=(const Prefetcher&) = delete;
  /// Waits for the batch that is being made, and no other.
  ~Prefetcher();

  /// Waits for the next batch, which must exist.
  FetchedBatch take();

 private:
  bool wait_for_room(std::int64_t depth);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<FetchedBatch> ready_;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace reel::detail
