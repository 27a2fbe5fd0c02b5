#pragma once

#include <string>
#include <vector>

#include "reel/experiment/json.hpp"

namespace reel::experiment {

struct Difference {
  std::string json_path;
  /// One for each config; null where it has no such key.
  Json::List values;
};

/// The innermost places where configs differ. A number is the same however it was written.
std::vector<Difference> differences(const Json::List& configs);

}  // namespace reel::experiment
