#pragma once

#include <vector>

#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// The keys of `train`.
std::vector<Option> train_options();

/// Leaves at most one of `epochs` and `steps` in `train`. One that came from `--set` displaces the other.
void settle_length(Json& train, const Config& config);

Plan make_plan(const Section& train, const Dataset& dataset);

}  // namespace reel::experiment
