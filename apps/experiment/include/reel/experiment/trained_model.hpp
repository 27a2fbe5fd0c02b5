#pragma once

#include <filesystem>
#include <memory>

#include "reel/experiment/dataset.hpp"
#include "reel/experiment/registry.hpp"

namespace reel::experiment {

/// What a finished run leaves for later use.
struct TrainedModel {
  /// The run's config.json.
  Json config;
  /// From stored inputs to the model's.
  Preprocessing preprocessing;
  /// In eval mode.
  std::unique_ptr<nn::Module> model;
  /// See Dataset.
  Json encoding = {};
  /// What the outputs mean.
  TargetFormat targets = {};
  /// See LossContext.
  Tensor mean_target = {};
  /// The outputs in a row.
  std::int64_t outputs = 0;
  /// See Loss.
  bool gives_probabilities = false;
  /// Where the model is.
  Device device = {};
};

/// Needs only the run's folder, wherever it has been moved; a sweep's stands for its best run. It leaves the
/// default generator as it was. A quantized run loads only on the CPU.
TrainedModel load_trained_model(const std::filesystem::path& run, Device device = {},
                                const Registry& registry = Registry::built_in());

}  // namespace reel::experiment
