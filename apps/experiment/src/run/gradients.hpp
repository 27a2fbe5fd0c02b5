#pragma once

#include <vector>

#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// Gives the parameters the gradient of a step's loss, times the scaler's scale, and returns that loss. Both
/// are those of one batch of all these samples, but for what a batch norm does.
Tensor compute_gradients(Experiment& experiment, const std::vector<Samples>& batches);

/// Follows `train.clip_grad_norm`. The gradients must not be scaled any more.
void clip_gradients(const Experiment& experiment);

}  // namespace reel::experiment
