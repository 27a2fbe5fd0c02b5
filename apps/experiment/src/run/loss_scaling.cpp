#include "run/loss_scaling.hpp"

#include <algorithm>

#include "reel/autograd/ops/choices.hpp"
#include "reel/core/fail.hpp"
#include "reel/nn/batch_norm.hpp"
#include "run/gradients.hpp"

namespace reel::experiment {

LossScaling::LossScaling(Experiment& experiment, std::int64_t steps)
    : experiment_(experiment), steps_(steps) {
  for (const auto& [name, module] : experiment.model->named_modules()) {
    if (!dynamic_cast<nn::BatchNorm*>(module) || module->has_frozen_buffers()) continue;
    for (const Tensor& buffer : module->buffers()) statistics_.push_back(buffer);
  }
}

Tensor LossScaling::step(const std::vector<Samples>& batches, distributed::DistributedDataParallel* ranks) {
  optim::Optimizer& optimizer = *experiment_.optimizer;
  std::vector<Tensor> before(statistics_.size());
  std::ranges::transform(statistics_, before.begin(), [](const Tensor& buffer) { return buffer.clone(); });
  Tensor loss = compute_gradients(experiment_, batches, ranks);
  // An overflow in the forward pass would leave NaN in the running statistics for good.
  const Tensor is_sound = loss.isfinite();
  for (std::size_t i = 0; i < before.size(); ++i)
    statistics_[i].copy_(where(is_sound, statistics_[i], before[i]));

  const auto has_gradient = [](const Tensor& parameter) { return parameter.grad().defined(); };
  if (std::ranges::none_of(optimizer.parameters(), has_gradient)) return loss;  // no target counted
  scaler_.unscale(optimizer);
  clip_gradients(experiment_);
  scaler_.step(optimizer);
  scaler_.update();
  ++steps_;
  return loss;
}

Json::Object LossScaling::figures() const {
  return {{"scale", scaler_.get_scale()}, {"skipped_steps", scaler_.skipped_steps()}};
}

std::string LossScaling::figures_text() const {
  return text("  scale {:g}  skipped {}", scaler_.get_scale(), scaler_.skipped_steps());
}

bool LossScaling::has_stalled() const {
  const std::int64_t limit = experiment_.plan.max_consecutive_skips;
  return limit > 0 && scaler_.consecutive_skips() >= limit;
}

bool LossScaling::has_skipped_all() const { return steps_ > 0 && scaler_.skipped_steps() == steps_; }

std::string LossScaling::describe_overflow() const {
  const std::optional<std::string> name = scaler_.first_nonfinite();
  if (!name) return {};
  const std::int64_t skips = scaler_.consecutive_skips();
  return text(
      "the last {} skipped, the loss scale fell to {:g}, and {} is the first parameter whose gradient "
      "is not finite",
      skips == 1 ? "step was" : text("{} steps were", skips), scaler_.get_scale(), *name);
}

std::optional<std::string> LossScaling::warning() const {
  const std::int64_t skipped = scaler_.skipped_steps();
  if (shrinks_gradients()) {
    return text(
        "the loss scale ended at {:g}, with {} of the {} steps skipped, and below 1 it makes small gradients "
        "vanish; look for huge inputs or targets, or set precision to bf16",
        scaler_.get_scale(), skipped, steps_);
  }
  if (2 * skipped <= steps_) return {};
  return text(
      "{} of the {} steps overflowed and were skipped; lower amp.init_scale to the last scale, {:g}, "
      "or set precision to bf16",
      skipped, steps_, scaler_.get_scale());
}

}  // namespace reel::experiment
