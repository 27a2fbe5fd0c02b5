#pragma once

#include "reel/experiment/config.hpp"
#include "reel/experiment/schema.hpp"

namespace reel::experiment {

/// The config's values, checked against the schema, in its order, with its defaults and with absolute paths.
Json conform(const Config& config, const Schema& schema);

/// The same for the value of one of a config's keys.
Json conform_part(const std::string& key, Json given, Schema schema);

}  // namespace reel::experiment
