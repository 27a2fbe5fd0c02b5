#pragma once

#include <cstdint>

#include "reel/experiment/experiment.hpp"
#include "reel/experiment/run_folder.hpp"
#include "run/log.hpp"

// What a run says of itself, before and after training.

namespace reel::experiment {

std::int64_t count_parameters(const nn::Module& model);

/// The sizes of the splits, of a sample and of its targets.
std::string describe_data(const Experiment& experiment);

/// The data, the model and the experiment's warnings.
void introduce(const Experiment& experiment, const RunFolder& folder, Log& log);

/// Of a data-parallel run.
void introduce_ranks(const Experiment& experiment, Log& log);

/// Goes by the last split of `results`: the test split, if there is one.
void warn_if_nothing_learnt(Task task, const Json::Object& results, Log& log);

}  // namespace reel::experiment
