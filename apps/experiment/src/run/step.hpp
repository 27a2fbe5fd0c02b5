#pragma once

#include <vector>

#include "run/gradients.hpp"
#include "run/loss_scaling.hpp"

namespace reel::experiment {

/// Moves the weights and the schedule, and returns the loss. `scaling` is null unless the scaler is enabled.
Tensor take_step(Experiment& experiment, const std::vector<Samples>& batches, LossScaling* scaling,
                 distributed::DistributedDataParallel* ranks);

}  // namespace reel::experiment
