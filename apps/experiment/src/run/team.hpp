#pragma once

#include <cstdint>
#include <functional>

#include "reel/distributed/data_parallel.hpp"
#include "reel/experiment/train.hpp"

namespace reel::experiment {

/// The ranks of a data-parallel run. Rank 0 trains as one process would, and alone scores, saves and
/// decides. The others only do as it orders, so they cannot disagree on when to stop.
class Team {
 public:
  /// Gives all ranks the weights of rank 0. Throws, on all, if their experiments differ.
  explicit Team(Experiment& experiment);

  distributed::DistributedDataParallel& model() { return model_; }

  // Rank 0's orders.
  /// It has restored a checkpoint of so many steps, which the others take over.
  void resume(std::int64_t step);
  /// False, and there is no step, if another rank has been asked to interrupt.
  bool begin_step();
  /// The others take over its weights, and help to run them on the validation or the test split.
  void begin_evaluation(const Samples& split);
  /// For a schedule that goes by the validation.
  void step_schedule(double metric);
  /// The others take over its weights and the summary.
  void finish(const Json& summary);

  /// What the others run. Returns the summary.
  Json follow(const TrainOptions& options);

  /// For the summary: the ranks, and the bytes of the last step.
  Json figures() const;

 private:
  Experiment& experiment_;
  distributed::DistributedDataParallel model_;
};

/// `train`, on rank 0 of a team, or without one.
Json lead_training(Experiment& experiment, const RunFolder& folder, const TrainOptions& options, Team* team);

}  // namespace reel::experiment
