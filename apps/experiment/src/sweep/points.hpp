#pragma once

#include "reel/experiment/registry.hpp"

namespace reel::experiment {

/// The points of the config's grids, each an object of JSON paths and their values; the last key runs
/// fastest. Throws ConfigError if none of them gives a valid config.
Json::List sweep_points(const Config& config, const Registry& registry);

/// The config of one point's run.
Config config_at(const Config& config, const Json& point);

}  // namespace reel::experiment
