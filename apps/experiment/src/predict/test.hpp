#pragma once

#include <filesystem>

#include "reel/experiment/experiment.hpp"
#include "reel/experiment/trained_model.hpp"

namespace reel::experiment {

/// A trained model beside new samples, which are the `train` of its data.
struct Trial {
  Experiment experiment;
  /// Of the samples that were left out.
  Json::Object counts;
};

/// Reads a file or folder of the kind that the model was trained on.
Trial prepare_trial(TrainedModel trained, const std::filesystem::path& data, const Json& reading,
                    const Registry& registry);

}  // namespace reel::experiment
