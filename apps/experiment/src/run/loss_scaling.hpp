#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/distributed/data_parallel.hpp"
#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// The steps of a run whose scaler is enabled, and what became of them. Only `step` reads nothing from the
/// device.
class LossScaling {
 public:
  /// `steps` are those that a resumed run has had.
  LossScaling(Experiment& experiment, std::int64_t steps);

  /// Those that had a gradient.
  std::int64_t steps() const { return steps_; }

  /// Moves the weights, unless a gradient overflows, and the batch norms' statistics, unless the loss does.
  /// Returns the loss, which is not scaled. `ranks` is as for `compute_gradients`.
  Tensor step(const std::vector<Samples>& batches, distributed::DistributedDataParallel* ranks);

  /// `scale` and `skipped_steps`.
  Json::Object figures() const;
  /// The same, for a line of the log.
  std::string figures_text() const;
  /// Whether `amp.max_consecutive_skips` steps in a row were skipped.
  bool has_stalled() const;
  bool has_skipped_all() const;
  /// Whether the scale is below 1, where a lower one is no remedy.
  bool shrinks_gradients() const { return scaler_.get_scale() < 1; }
  /// Which gradient was not finite in the last step, and at what scale; empty if all were.
  std::string describe_overflow() const;
  /// For a run that skipped most of its steps, or whose scale shrinks the gradients.
  std::optional<std::string> warning() const;

 private:
  Experiment& experiment_;
  amp::GradScaler& scaler_ = experiment_.scaler;
  /// The buffers that a forward pass moves.
  std::vector<Tensor> statistics_;
  std::int64_t steps_;
};

}  // namespace reel::experiment
