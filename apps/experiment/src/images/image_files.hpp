#pragma once

#include <filesystem>
#include <string>
#include <vector>

// Finding images on disk. Hidden files and folders are passed over, and all lists are in the order of names.

namespace reel::experiment {

/// Whether its extension is PNG's or JPEG's, in any letter case.
bool is_image_name(const std::filesystem::path& file);

std::vector<std::filesystem::path> subfolders(const std::filesystem::path& folder);

struct FoundImages {
  std::vector<std::filesystem::path> files;
  /// Images of formats that cannot be read.
  std::vector<std::filesystem::path> unreadable;

  /// Adds those in the folder and below it.
  void search(const std::filesystem::path& folder, int depth = 0);
  void warn_of_unreadable(std::vector<std::string>& warnings) const;
};

}  // namespace reel::experiment
