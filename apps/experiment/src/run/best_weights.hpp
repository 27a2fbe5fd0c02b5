#pragma once

#include <cmath>
#include <cstdint>

#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// What early stopping keeps: the weights of the best validation so far, and how long a gain is overdue.
class BestWeights {
 public:
  /// After a validation that had these metrics.
  void observe(const Experiment& experiment, const Json& metrics, std::int64_t step);

  std::int64_t validations_without_gain() const { return waited_; }
  /// 0 until there are some.
  std::int64_t step() const { return step_; }
  const StateDict& weights() const { return weights_; }

  StateDict state_dict() const;
  void load_state_dict(const StateDict& saved);

 private:
  // Of the monitored metric, negated where higher is better.
  double best_ = HUGE_VAL;
  double at_last_gain_ = HUGE_VAL;
  std::int64_t waited_ = 0;
  std::int64_t step_ = 0;
  StateDict weights_;
};

}  // namespace reel::experiment
