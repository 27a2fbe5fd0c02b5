#pragma once

#include <string>

#include "run/loss_monitor.hpp"
#include "run/loss_scaling.hpp"

namespace reel::experiment {

/// The message for a run that `sign` shows to have diverged, with the likely remedy. `scaling` may be null.
std::string explain_divergence(std::string sign, std::int64_t step, DType precision,
                               const LossMonitor& losses, const LossScaling* scaling);

}  // namespace reel::experiment
