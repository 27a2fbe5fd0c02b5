#pragma once

#include "reel/experiment/experiment.hpp"
#include "reel/experiment/run_folder.hpp"
#include "reel/experiment/trained_model.hpp"

// preprocessing.json: how files became inputs, and what the outputs mean. It is kept apart from the weights,
// so that those have the same bytes however the data was spelt.

namespace reel::experiment {

void save_preprocessing(const Experiment& experiment, const RunFolder& folder);

void load_preprocessing(const RunFolder& folder, TrainedModel& trained);

}  // namespace reel::experiment
