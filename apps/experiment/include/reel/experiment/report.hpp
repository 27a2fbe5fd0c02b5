#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace reel::experiment {

/// One self-contained HTML page: of a run, finished or not, of a sweep, or comparing several runs.
std::string report(const std::vector<std::filesystem::path>& runs);

}  // namespace reel::experiment
