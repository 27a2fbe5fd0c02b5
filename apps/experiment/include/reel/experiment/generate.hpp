#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reel/experiment/trained_model.hpp"

namespace reel::experiment {

/// The options of generate.
struct GenerateOptions {
  /// The text to go on from, in UTF-8. Without one, the model starts as after a line's end.
  std::string prompt = {};
  /// The characters to add.
  std::int64_t length = 500;
  /// Divides the scores. At 0 the likeliest character is always taken.
  double temperature = 1;
  /// Draws among so many of the likeliest characters only.
  std::optional<std::int64_t> top_k = {};
  std::uint64_t seed = 0;
};

/// The characters that a model of a text draws after the prompt, in UTF-8.
std::string generate(const TrainedModel& trained, const GenerateOptions& options = {});

}  // namespace reel::experiment
