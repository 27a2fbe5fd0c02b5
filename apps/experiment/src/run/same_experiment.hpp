#pragma once

#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// Every rank calls it. All get a MismatchError, with the key, if their configs or their samples differ. Rank
/// 0 gets a ConfigError for a config that is for one process only.
void check_same_experiment(const Experiment& experiment);

}  // namespace reel::experiment
