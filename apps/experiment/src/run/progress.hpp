#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "reel/experiment/experiment.hpp"
#include "run/log.hpp"

namespace reel::experiment {

/// A loss for people, to four digits.
std::string loss_text(double loss);

/// "loss 0.4123  accuracy 0.8750"
std::string metrics_text(const Json::Object& metrics);

/// How far training has come, with its speed and the time left: a bar on a terminal, else plain lines.
class Progress {
 public:
  /// A resumed run has had some steps and seconds.
  Progress(const Plan& plan, Log& log, std::int64_t step, double seconds)
      : plan_(plan), log_(log), first_step_(step), earlier_seconds_(seconds), step_(step) {}

  void count_step(std::int64_t samples) {
    ++step_;
    samples_ += samples;
  }
  std::int64_t step() const { return step_; }
  /// Of the latest step, counted from 0.
  std::int64_t epoch() const { return (step_ - 1) / plan_.steps_per_epoch; }
  double seconds() const {
    return earlier_seconds_ + std::chrono::duration<double>(Clock::now() - start_).count();
  }

  bool bar_is_due() const {
    return log_.has_status_line() && (step_ == plan_.steps || seconds() >= next_bar_);
  }
  void draw_bar(double loss);
  /// One plain line, which stays off a terminal that has the bar. `more` follows the rate.
  void report(double loss, double lr, const std::string& more);

 private:
  using Clock = std::chrono::steady_clock;

  std::string epoch_text() const;
  std::string pace_text() const;

  const Plan& plan_;
  Log& log_;
  std::int64_t first_step_;
  double earlier_seconds_;
  Clock::time_point start_ = Clock::now();
  double next_bar_ = 0;
  int widest_text_ = 0;
  std::int64_t step_;
  std::int64_t samples_ = 0;
};

}  // namespace reel::experiment
