#pragma once

#include <vector>

#include "reel/experiment/config.hpp"
#include "reel/experiment/schema.hpp"

namespace reel::experiment {

/// The keys that every type of data takes, unless it has its own of that name.
std::vector<Option> common_data_options();

/// Whether `target` is "input", as for an autoencoder.
bool rebuilds_input(const Section& options);

bool normalizes(const Section& options);

}  // namespace reel::experiment
