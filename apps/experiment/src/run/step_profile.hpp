#pragma once

#include "reel/experiment/run_folder.hpp"
#include "reel/inspect/profile.hpp"
#include "run/log.hpp"

namespace reel::experiment {

/// Writes the profile of a run's training steps to its folder and its log.
void report_profile(const inspect::Profile& profile, double run_seconds, const RunFolder& folder, Log& log);

}  // namespace reel::experiment
