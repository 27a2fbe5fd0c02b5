#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Which valid name an unknown one was meant to be.

namespace reel::experiment {

/// The valid name that `given` plausibly stands for: as a slip of the keys, as its start, or as another
/// framework's word for it. None when all are far from it.
std::optional<std::string> nearest_name(std::string_view given, const std::vector<std::string>& valid);

}  // namespace reel::experiment
