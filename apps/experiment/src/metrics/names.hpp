#pragma once

#include <string>
#include <vector>

#include "reel/experiment/loss.hpp"

// The metrics that are one number, and so can be monitored.

namespace reel::experiment {

std::vector<std::string> metric_names();

/// The one that every record has beside the loss: "accuracy", or for a regression "rmse".
const char* main_metric(Task task);

bool is_better_higher(const std::string& metric);

/// Whether the scores of every sample may be kept, which AUC needs.
bool has_auc(const TargetFormat& targets);

/// Throws Error unless such targets have the metric.
void check_metric(const std::string& metric, const TargetFormat& targets);

}  // namespace reel::experiment
