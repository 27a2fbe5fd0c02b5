#pragma once

#include <cstdint>

#include "reel/optim/lr_scheduler.hpp"

namespace reel::optim {

/// The curve that OneCycleLR follows within a phase.
enum class AnnealStrategy : std::uint8_t { cos, linear };

/// The options of OneCycleLR.
struct OneCycleLROptions {
  /// The share of the steps in which the rate rises.
  double pct_start = 0.3;
  AnnealStrategy anneal_strategy = AnnealStrategy::cos;
  /// Moves the optimizer's momentum, or Adam's first beta, between the next two, against the rate.
  bool cycle_momentum = true;
  PerGroup base_momentum = 0.85;
  PerGroup max_momentum = 0.95;
  /// The first rate is `max_lr` over this.
  double div_factor = 25;
  /// The last rate is the first over this.
  double final_div_factor = 1e4;
  /// Falls back to the first rate as quickly as it rose, and only then on to the last.
  bool three_phase = false;
};

/// Rises to `max_lr` and falls far below where it began, whatever rate the optimizer had. Step it after each
/// update; more than `total_steps` steps are an Error.
class OneCycleLR : public LRScheduler {
 public:
  OneCycleLR(Optimizer& optimizer, PerGroup max_lr, std::int64_t total_steps, OneCycleLROptions options = {});

 protected:
  double lr_after(const Position& at) const override;
  void apply() override;

 private:
  const char* momentum_name() const;
  void check_groups() const;
  double along_cycle(double first, double peak, double last) const;

  PerGroup max_lr_;
  std::int64_t total_steps_;
  OneCycleLROptions options_;
};

}  // namespace reel::optim
