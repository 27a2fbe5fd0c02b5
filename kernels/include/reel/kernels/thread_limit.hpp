#pragma once

namespace reel {

/// Until the end of the scope, the ops that this thread calls use at most so many threads, itself included.
/// It can only lower what `set_num_threads` and outer limits allow. Throws Error for less than 1.
class ThreadLimit {
 public:
  [[nodiscard]] explicit ThreadLimit(int count);
  ThreadLimit(const ThreadLimit&) = delete;
  ThreadLimit& operator=(const ThreadLimit&) = delete;
  ~ThreadLimit();

 private:
  int outer_;
};

}  // namespace reel
