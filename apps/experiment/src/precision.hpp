#pragma once

#include "reel/experiment/experiment.hpp"
#include "reel/experiment/trained_model.hpp"

// A config's `precision` and `amp`.

namespace reel::experiment {

Option precision_option();
Option amp_option();

/// A finished run's own, or float32, which the weights are in, on a card too old for it.
DType usable_precision(const TrainedModel& trained);

/// Gives an experiment that has its model and its optimizer the precision and the scaler of the config.
void set_precision(const Section& config, Experiment& experiment);

}  // namespace reel::experiment
