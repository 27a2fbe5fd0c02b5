#pragma once

#include <cstdint>
#include <vector>

#include "reel/experiment/experiment.hpp"

// From samples to what a loss takes. All that depends on values is worked out on the CPU, before the upload.

namespace reel::experiment {

/// The targets of some samples, on the device.
struct Targets {
  /// Those that count; see loss.hpp.
  Tensor rows;
  /// Their places among all the rows; undefined when all count.
  Tensor places = {};
  /// What the loss's mean divides by, and so their part in a mean over several batches.
  double weight = 0;
};

/// Here and below, the samples are loaded.
Targets targets_of(const Experiment& experiment, const Samples& samples);

/// Runs the model, and gives a row for each of the targets'. They are float32 in any precision, so
/// that losses and metrics are too.
Tensor outputs_for(const Experiment& experiment, const Samples& samples, const Targets& targets);

/// Views that cover the split once, in order.
std::vector<Samples> batches_in_order(const Samples& split, std::int64_t batch_size,
                                      std::int64_t overlap = 1);

}  // namespace reel::experiment
