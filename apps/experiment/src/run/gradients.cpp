#include "run/gradients.hpp"

#include "batches.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/optim/clip_grad.hpp"

namespace reel::experiment {

Tensor compute_gradients(Experiment& experiment, const std::vector<Samples>& batches) {
  experiment.optimizer->zero_grad();
  std::vector<Targets> targets;
  double total_weight = 0;
  for (const Samples& batch : batches)
    total_weight += targets.emplace_back(targets_of(experiment, batch)).weight;

  Tensor total;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (targets[i].weight == 0) continue;  // its mean would be 0 / 0
    Tensor loss = experiment.loss.function(outputs_for(experiment, batches[i], targets[i]), targets[i].rows);
    if (!experiment.loss.is_sum && batches.size() > 1) loss = loss * (targets[i].weight / total_weight);
    experiment.scaler.scale(loss).backward();
    total = total.defined() ? total + loss.detach() : loss.detach();
  }
  return total.defined() ? total : zeros({}, {.device = experiment.device});
}

void clip_gradients(const Experiment& experiment) {
  if (const std::optional<double> limit = experiment.plan.clip_grad_norm)
    optim::clip_grad_norm_(experiment.optimizer->parameters(), *limit);
}

}  // namespace reel::experiment
