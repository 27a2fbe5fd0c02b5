#pragma once

#include "model/outline.hpp"
#include "reel/experiment/dataset.hpp"
#include "reel/experiment/loss.hpp"

namespace reel::experiment {

/// Reads the targets as the loss needs them: converts them, clears their padding, and counts the classes. It
/// comes before the validation split, so that a bad value is reported at its place in the file.
TargetFormat settle_targets(Dataset& dataset, const Section& data, const Section& loss, Task task,
                            const ModelOutline& model);

/// Where the targets are the inputs, they are normalised as those are, and their meaning must say so.
void note_input_units(TargetFormat& targets, const InputFormat& input);

}  // namespace reel::experiment
