#pragma once

#include "metrics/batch_outputs.hpp"
#include "metrics/examples.hpp"
#include "reel/experiment/experiment.hpp"

// Both evaluations run the model in eval mode, leave it in the mode that it had, and go by the targets that
// count.

namespace reel::experiment {

/// The loss, the task's main metric, and the monitored one.
Json::Object evaluate_briefly(const Experiment& experiment, const Samples& split,
                              Workers workers = Workers::this_process);

/// Those of some metrics that `evaluate_briefly` gives.
Json::Object brief_part(const Experiment& experiment, const Json& metrics);

/// Every metric, beside that of always guessing the training split's commonest class, or its mean.
Json::Object evaluate(const Experiment& experiment, const Samples& split, Examples* examples = nullptr,
                      Workers workers = Workers::this_process);

/// See LossContext. It is not finite when no target of the split counts.
Tensor mean_target(const Experiment& experiment, const Samples& split, std::int64_t overlap = 1);

}  // namespace reel::experiment
