#pragma once

#include <cstdint>
#include <filesystem>

#include "reel/experiment/experiment.hpp"
#include "run/best_weights.hpp"
#include "run/loss_monitor.hpp"

namespace reel::experiment {

/// It rises when a reader of the old files would go wrong.
inline constexpr int checkpoint_format_version = 1;

/// Where training stands, apart from what the experiment itself holds.
struct TrainingState {
  std::int64_t step = 0;
  double seconds = 0;
  /// In metrics.jsonl.
  std::int64_t records = 0;
  std::int64_t validated_step = 0;
  /// See LossScaling.
  std::int64_t scaled_steps = 0;
  /// Of the training and the validation samples.
  std::uint32_t data_checksum = 0;
  LossMonitor losses = {};
  BestWeights best = {};
};

std::uint32_t checksum_of(const Dataset& dataset, bool with_test = false);

/// What steps change in an experiment: its model, optimizer, schedule and scaler.
StateDict trained_state(const Experiment& experiment);
void load_trained_state(Experiment& experiment, const StateDict& tensors);

/// Replaces the file atomically.
void save_checkpoint(const Experiment& experiment, TrainingState& state, const std::filesystem::path& file);

/// A checkpoint that has been read, and found whole.
class Checkpoint {
 public:
  explicit Checkpoint(const std::filesystem::path& file);

  /// Of the run that saved it.
  const Json& config() const { return config_; }
  /// Puts the experiment and the default generator back to where they were.
  TrainingState restore(Experiment& experiment) const;

 private:
  StateDict tensors_;
  Json config_;
};

}  // namespace reel::experiment
