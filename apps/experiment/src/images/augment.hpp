#pragma once

#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

Option augment_option();

/// Follows `data.augment`, in an experiment that has its data and its targets.
void set_augmentation(const Section& options, Experiment& experiment);

}  // namespace reel::experiment
