#pragma once

#include "reel/experiment/registry.hpp"

// What a config gets for the parts that it leaves out.

namespace reel::experiment {

/// Layers that suit the data's shape, as a config would list them.
Json default_model(const Dataset& dataset, bool rebuilds_input);

/// Fills in the length and the batch size of `train`. For a default model they follow the data's size.
void settle_train(const Section& train, const Dataset& dataset, bool has_default_model);

}  // namespace reel::experiment
