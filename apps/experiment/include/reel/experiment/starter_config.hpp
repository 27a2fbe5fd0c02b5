#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reel/experiment/json.hpp"

namespace reel::experiment {

/// The options of starter_config.
struct StarterOptions {
  /// A table's columns to predict, or "input". When left out, one called target or label, or else the last.
  std::vector<std::string> target = {};
  /// Changes to the config before the data is read, as `Config::set` takes them.
  std::vector<std::string> assignments = {};
};

/// A config that trains as it is, and notes for the person who asked for it.
struct StarterConfig {
  Json config;
  /// What the data was taken for.
  std::vector<std::string> notes;
};

/// A config for a table, a folder of images or of IDX files, a file of arrays or a text, with the model, the
/// loss and the optimizer that it would get by default written out.
StarterConfig starter_config(const std::filesystem::path& data, const StarterOptions& options = {});

}  // namespace reel::experiment
