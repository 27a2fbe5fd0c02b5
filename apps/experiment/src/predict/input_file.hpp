#pragma once

#include "reel/experiment/new_data.hpp"

namespace reel::experiment {

/// The samples of a file or folder to predict for, as the `train` of a data set.
struct InputFile {
  Dataset data;
  /// What tells its samples apart.
  std::vector<FilePredictions::TextColumn> texts = {};
};

/// A table, an image or a folder of them, or a file of arrays.
InputFile read_input_file(const std::filesystem::path& path, const TrainedModel& trained,
                          const PredictFileOptions& options);

}  // namespace reel::experiment
