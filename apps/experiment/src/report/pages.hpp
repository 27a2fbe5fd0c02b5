#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reel/experiment/json.hpp"
#include "reel/experiment/run_folder.hpp"

namespace reel::experiment {

/// What a run's folder holds. What it lacks is an empty object.
struct RunFiles {
  static RunFiles read(const RunFolder& folder);

  /// What the page calls the run.
  std::string name;
  Json config;
  Json summary;
  Json examples;
  Json preprocessing;
  Json::List records;
};

std::string run_page(const RunFiles& run);
std::string comparison_page(const std::vector<RunFiles>& runs);
std::string sweep_page(const std::filesystem::path& folder);

}  // namespace reel::experiment
