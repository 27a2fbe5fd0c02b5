#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "reel/experiment/dataset.hpp"

namespace reel::experiment {

struct IdxFolderOptions {
  /// One more than the largest label when left out.
  std::optional<std::int64_t> classes = {};
  bool needs_test = false;
};

bool is_idx_folder(const std::filesystem::path& folder);

/// A folder of IDX files that are named as MNIST's are.
Dataset read_idx_folder(const std::filesystem::path& folder, const IdxFolderOptions& options);

}  // namespace reel::experiment
