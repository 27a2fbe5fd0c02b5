#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "reel/experiment/predictor.hpp"

// A finished run on files that it has not seen: what `reel test` and `reel predict` do.

namespace reel::experiment {

/// The options of test.
struct TestOptions {
  Device device = {};
  /// How to read a table, as a config's `data` says it: {"separator": ";"}.
  Json reading = Json::Object();
};

/// What `test` has measured.
struct TestResult {
  /// As a split's in summary.json, with the numbers of samples, and of those that were left out.
  Json metrics;
  std::vector<std::string> warnings = {};
};

/// The metrics that the run stored: of its test split, or else of its validation split.
Json stored_metrics(const std::filesystem::path& run);

/// Scores the run on a file or folder of the kind that it was trained on.
TestResult test(const std::filesystem::path& run, const std::filesystem::path& data,
                const TestOptions& options = {}, const Registry& registry = Registry::built_in());

/// The options of predict_file.
struct PredictFileOptions {
  /// Columns of a table to carry through.
  std::vector<std::string> keep = {};
  /// Gives this layer's output in place of predictions.
  std::string layer = {};
  /// As TestOptions'.
  Json reading = Json::Object();
};

/// Predictions for each row or image of a file or folder, in its order.
struct FilePredictions {
  struct TextColumn {
    std::string name;
    std::vector<std::string> cells;
  };

  /// What was carried through, an image's file, and the chosen class.
  std::vector<TextColumn> texts;
  /// The numbers that follow those: float64 [samples, columns].
  Tensor numbers;
  std::vector<std::string> number_names;
  /// For an .npy file, float32 [samples, ...]: the probabilities, where there are any, or else the values.
  Tensor array;
  std::vector<std::string> warnings;

  /// Text that a spreadsheet would run as a formula gets an apostrophe before it.
  std::string to_csv() const;
};

/// What `reel predict` does: the answers for every sample of a file or a folder.
FilePredictions predict_file(Predictor& predictor, const std::filesystem::path& input,
                             const PredictFileOptions& options = {});

}  // namespace reel::experiment
