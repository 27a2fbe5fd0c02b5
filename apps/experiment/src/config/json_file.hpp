#pragma once

#include <filesystem>

#include "reel/experiment/json.hpp"

namespace reel::experiment {

/// Whether anything is at the path, even a broken link.
bool is_there(const std::filesystem::path& path);

/// A JSON object that reel stored. Throws Error if it is damaged, or has a `format_version` from the future.
Json read_stored(const std::filesystem::path& file);

/// Replaces the file atomically.
void write_json(const std::filesystem::path& file, const Json& json);

}  // namespace reel::experiment
