#pragma once

#include "run/log.hpp"

namespace reel::experiment {

/// For a Checker that watches a run. Its findings speak of the config, and not of the runner's source.
inspect::CheckOptions check_options(const Experiment& experiment, const inspect::CheckOptions& options,
                                    Log& log);

}  // namespace reel::experiment
