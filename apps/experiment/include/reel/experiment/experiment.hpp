#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reel/amp/grad_scaler.hpp"
#include "reel/experiment/config.hpp"
#include "reel/experiment/dataset.hpp"
#include "reel/experiment/registry.hpp"

namespace reel::experiment {

/// The most `threads` that a config can ask for.
inline constexpr int max_threads = 1024;

/// A config's `train.early_stopping`.
struct EarlyStopping {
  /// The validations in a row without a gain that end a run.
  std::int64_t patience = 0;
  /// What the monitored metric must gain.
  double min_delta = 0;
};

/// A config's `train`, in steps.
struct Plan {
  std::int64_t batch_size = 0;
  /// The batches in a step.
  std::int64_t accumulate = 1;
  bool shuffle = true;
  std::optional<double> clip_grad_norm = {};
  std::int64_t samples_per_epoch = 0;
  std::int64_t steps = 0;
  std::int64_t steps_per_epoch = 0;
  std::int64_t log_every = 0;
  std::int64_t eval_every = 0;
  /// 0 leaves it to the clock.
  std::int64_t checkpoint_every = 0;
  /// The validation metric that early stopping and sweeps go by.
  std::string monitor = "loss";
  std::optional<EarlyStopping> early_stopping = {};
  /// A run whose scaler skips so many steps in a row has diverged; 0 for no limit.
  std::int64_t max_consecutive_skips = 0;
};

/// All that a config describes, built and ready to train.
struct Experiment {
  /// With every default filled in, and every path absolute.
  Json config;
  Device device;
  Dataset data;
  Preprocessing preprocessing;
  TargetFormat targets;
  /// See LossContext.
  Tensor mean_target = {};
  Plan plan;
  /// The source of the batches' order.
  Generator shuffler;
  /// Changes a batch of training inputs at random; null without `data.augment`.
  std::function<Tensor(const Tensor& inputs, Generator& generator)> augment = {};
  std::unique_ptr<nn::Module> model = {};
  /// The model's outputs in a row.
  std::int64_t outputs = 0;
  Loss loss = {};
  std::unique_ptr<optim::Optimizer> optimizer = {};
  Schedule schedule = {};
  /// What the model is autocast to; float32 for no casting. Its weights are float32 either way.
  DType precision = float32;
  amp::GradScaler scaler = amp::GradScaler({.enabled = false});
  /// What the config allows but probably does not mean. Training logs them.
  std::vector<std::string> warnings = {};
};

/// Checks the config, reads its data and builds its model; any mistake in them throws Error here, before
/// training. It seeds the default generator and sets the number of threads, and writes no file.
Experiment prepare(const Config& config, const Registry& registry = Registry::built_in());

/// The layers with their shapes and parameters, and the memory that training would take, as text. It takes a
/// step on a few samples, so the experiment is no longer fit to train.
std::string dry_run(Experiment experiment);

}  // namespace reel::experiment
