#pragma once

#include <filesystem>
#include <string>

#include "reel/experiment/train.hpp"

namespace reel::experiment {

/// The options of sweep.
struct SweepOptions {
  /// Goes on with a sweep that is in the folder.
  bool resume = false;
  /// For each run, whose own log reaches standard error from `warn` up, unless the level is below `info`.
  TrainOptions train = {};
};

/// Trains a run in `folder` for each point of the config's "sweep", and returns what sweep.json holds. A run
/// that fails is recorded, and the others go on. Throws ConfigError if no point is valid, and ResumeError for
/// a folder that it may not use.
Json sweep(const Config& config, const std::filesystem::path& folder, const SweepOptions& options = {},
           const Registry& registry = Registry::built_in());

/// That result's ranking, as aligned text.
std::string ranking_text(const Json& result);

}  // namespace reel::experiment
