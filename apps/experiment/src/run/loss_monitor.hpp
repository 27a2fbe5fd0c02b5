#pragma once

#include <cmath>
#include <cstdint>
#include <utility>
#include <vector>

#include "reel/autograd/ops/creation.hpp"

namespace reel::experiment {

/// Follows the training loss. Values are read a few at a time, so that a step need not wait for its device.
class LossMonitor {
 public:
  /// One bad batch may pass. This many non-finite losses in a row do not.
  static constexpr std::int64_t patience = 10;

  void add(const Tensor& loss) {
    unread_.push_back(loss.detach());
    if (std::ssize(unread_) == patience) read();
  }

  /// The mean since the last call.
  double take_mean() {
    read();
    return std::exchange(sum_, 0) / static_cast<double>(std::exchange(count_, 0));
  }

  /// Whether a loss has been added since the last `take_mean`.
  bool has_mean() const { return count_ > 0 || !unread_.empty(); }

  /// A mean of the latest losses, steady enough to watch.
  double smoothed() {
    read();
    return smoothed_;
  }

  /// Whether the last loss has been read, so that the device has nothing left to wait for.
  bool is_up_to_date() const { return unread_.empty(); }

  /// How many of the latest losses that were read are not finite, in a row.
  std::int64_t non_finite_streak() const { return streak_; }
  /// The step, counted from 1, at which that streak began.
  std::int64_t streak_start() const { return steps_read_ - streak_ + 1; }

  /// float64. It reads a copy, so that saving does not move the steps at which the losses are looked at.
  Tensor state() const {
    LossMonitor all = *this;
    all.read();
    return tensor(std::vector{all.sum_, static_cast<double>(all.count_), static_cast<double>(all.steps_read_),
                              static_cast<double>(all.streak_), all.smoothed_},
                  {.dtype = float64});
  }
  void set_state(const Tensor& state) {
    const std::vector<double> values = state.to_vector<double>();
    sum_ = values.at(0);
    count_ = std::llround(values.at(1));
    steps_read_ = std::llround(values.at(2));
    streak_ = std::llround(values.at(3));
    smoothed_ = values.at(4);
  }

 private:
  void read() {
    constexpr double newest_share = 0.05;
    for (const Tensor& loss : unread_) {
      const auto value = loss.item<double>();
      sum_ += value;
      ++count_;
      ++steps_read_;
      streak_ = std::isfinite(value) ? 0 : streak_ + 1;
      smoothed_ = std::isfinite(smoothed_) ? smoothed_ + newest_share * (value - smoothed_) : value;
    }
    unread_.clear();
  }

  std::vector<Tensor> unread_;
  double sum_ = 0;
  std::int64_t count_ = 0;
  std::int64_t steps_read_ = 0;
  std::int64_t streak_ = 0;
  double smoothed_ = NAN;
};

}  // namespace reel::experiment
