#pragma once

#include <vector>

#include "reel/distributed/data_parallel.hpp"
#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// Gives the parameters the gradient of a step's loss, times the scaler's scale, and returns that loss. Both
/// are those of one batch of all these samples, but for what a batch norm does. With `ranks`, the samples are
/// those of all ranks, and `batches` are this one's shares, of which there may be none.
Tensor compute_gradients(Experiment& experiment, const std::vector<Samples>& batches,
                         distributed::DistributedDataParallel* ranks = nullptr);

/// Follows `train.clip_grad_norm`. The gradients must not be scaled any more.
void clip_gradients(const Experiment& experiment);

}  // namespace reel::experiment
