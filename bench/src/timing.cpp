#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <fstream>
#include <string>
#include <vector>

namespace reel::bench {
namespace {

// Long enough to hide the clock and the wait for the last result.
constexpr double shortest_sample_seconds = 0.01;
constexpr std::size_t fewest_samples = 5;
constexpr double warm_up_share = 0.25;

}  // namespace

Timing measure(double seconds, const std::function<void(std::int64_t)>& run) {
  const auto time_calls = [&](std::int64_t calls) {
    const auto start = std::chrono::steady_clock::now();
    run(calls);
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };

  run(2);  // starts the threads, and fills the allocator
  std::int64_t calls = 1;
  for (double spent = 0; spent < warm_up_share * seconds;) {
    const double took = time_calls(calls);
    spent += took;
    if (took < shortest_sample_seconds) calls *= 2;
  }

  std::vector<double> samples;
  for (double spent = 0; samples.size() < fewest_samples || spent < seconds;) {
    const double took = time_calls(calls);
    spent += took;
    samples.push_back(took / static_cast<double>(calls));
  }
  std::ranges::sort(samples);
  const double median = (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
  return {.median = median, .best = samples.front()};
}

// getrusage would also count what the parent had when it started this process.
double peak_resident_mb() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmHWM:") {
  }
  double kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024 / 1e6;
}

}  // namespace reel::bench
