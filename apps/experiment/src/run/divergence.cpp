#include "run/divergence.hpp"

#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// The rate is not to blame before a weight has moved, nor the scale for a loss that is not finite.
std::string likely_remedy(std::int64_t step, const LossMonitor& losses, const LossScaling* scaling) {
  const bool is_unmoved = scaling && scaling->has_skipped_all();
  const bool may_be_scale = scaling && losses.non_finite_streak() == 0 && !scaling->shrinks_gradients();
  if (may_be_scale && scaling->has_stalled() && !is_unmoved) return "lower optimizer.lr or amp.init_scale";
  if (may_be_scale && is_unmoved)
    return scaling->has_stalled() ? "lower amp.init_scale" : "lower amp.init_scale, or train for longer";
  if (is_unmoved || losses.non_finite_streak() == step)
    return "the values are too large before any update, so set data.normalize, or check the data and "
           "init_from";
  return "lower optimizer.lr, or set data.normalize";
}

}  // namespace

std::string explain_divergence(std::string sign, std::int64_t step, DType precision,
                               const LossMonitor& losses, const LossScaling* scaling) {
  if (const std::string overflow = scaling ? scaling->describe_overflow() : ""; !overflow.empty())
    sign += "; " + overflow;
  return text("training diverged and stopped at step {}: {}; {}{}", step, sign,
              likely_remedy(step, losses, scaling),
              precision == float16 ? ", or set precision to bf16, which has float32's range" : "");
}

}  // namespace reel::experiment
