#pragma once

#include <cstdint>
#include <functional>

#include "batches.hpp"

namespace reel::experiment {

/// Who runs the model. With `all_ranks` each of them makes the call, and they take the batches in turn.
enum class Workers : std::uint8_t { this_process, all_ranks };

/// What the model gives for one batch of a split.
struct BatchOutputs {
  std::int64_t first_sample = 0;
  Tensor outputs;
  Targets targets;
};

/// Runs the model in eval mode, and leaves it in the mode that it had. `visit`, which may be empty, gets the
/// batches in order, but none without a target that counts.
void visit_outputs(const Experiment& experiment, const Samples& split, Workers workers,
                   const std::function<void(const BatchOutputs&)>& visit);

}  // namespace reel::experiment
