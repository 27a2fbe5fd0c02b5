#include "signals.hpp"

#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>

namespace reel::cli {
namespace {

/// In milliseconds; negative until there is one.
std::atomic<std::int64_t> first_request = -1;

void on_signal(int number) {
  timespec clock{};
  clock_gettime(CLOCK_MONOTONIC, &clock);
  const std::int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1'000'000;
  // One request may arrive twice, as `timeout` signals both the process and its group.
  std::int64_t first = -1;
  if (first_request.compare_exchange_strong(first, now) || number != SIGINT || now - first < 1000) return;
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action = {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGINT, SIGTERM}) sigaction(number, &action, nullptr);
}

bool is_asked_to_stop() { return first_request >= 0; }

}  // namespace reel::cli
