#pragma once

#include <string>
#include <vector>

#include "reel/experiment/config.hpp"
#include "reel/experiment/schema.hpp"

namespace reel::experiment {

/// An object of a config, and what its place allows.
struct ObjectInConfig {
  const Json& given;
  const std::string& path;
  const std::vector<Option>& options;
  /// All that its "type" could name; empty for an object without one.
  const std::vector<Type>& types;
};

/// Says what the object's unknown key was likely meant to be: another type's, another section's, or misspelt.
std::string explain_unknown_key(const std::string& key, const ObjectInConfig& object, const Config& config,
                                const Schema& config_schema);

}  // namespace reel::experiment
