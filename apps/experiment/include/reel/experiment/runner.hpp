#pragma once

// From a config to a trained model, and from there to predictions. Link reel::experiment.

#include "reel/experiment/generate.hpp"
#include "reel/experiment/lengths.hpp"
#include "reel/experiment/new_data.hpp"
#include "reel/experiment/predictor.hpp"
#include "reel/experiment/quantize.hpp"
#include "reel/experiment/report.hpp"
#include "reel/experiment/starter_config.hpp"
#include "reel/experiment/sweep.hpp"
#include "reel/experiment/train.hpp"
