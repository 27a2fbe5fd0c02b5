#include "run/gradients.hpp"

#include "batches.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/distributed/collectives.hpp"
#include "reel/optim/clip_grad.hpp"

namespace reel::experiment {
namespace {

double sum_over_ranks(double own) {
  const detail::Unwatched unwatched;
  const Tensor sum = tensor(own, {.dtype = float64, .device = Device()});
  distributed::all_reduce(sum);
  return sum.item<double>();
}

}  // namespace

Tensor compute_gradients(Experiment& experiment, const std::vector<Samples>& batches,
                         distributed::DistributedDataParallel* ranks) {
  experiment.optimizer->zero_grad();
  std::vector<Targets> targets;
  double total_weight = 0;
  for (const Samples& batch : batches)
    total_weight += targets.emplace_back(targets_of(experiment, batch)).weight;
  if (ranks) total_weight = sum_over_ranks(total_weight);

  Tensor total;
  bool has_sent = false;
  for (std::size_t i = 0; i < batches.size(); ++i) {
    if (targets[i].weight == 0) continue;  // its mean would be 0 / 0
    Tensor loss = experiment.loss.function(outputs_for(experiment, batches[i], targets[i]), targets[i].rows);
    if (!experiment.loss.is_sum && (ranks || batches.size() > 1))
      loss = loss * (targets[i].weight / total_weight);
    const Tensor scaled = experiment.scaler.scale(loss);
    if (!ranks) {
      scaled.backward();
    } else if (i + 1 < batches.size()) {
      ranks->accumulate(scaled);
    } else {
      ranks->backward(scaled);
      has_sent = true;
    }
    total = total.defined() ? total + loss.detach() : loss.detach();
  }
  if (!total.defined()) {
    total = zeros({}, {.device = experiment.device});
    if (ranks) experiment.scaler.scale(total);  // it steps only once it has scaled something
  }
  if (!ranks) return total;
  if (!has_sent) ranks->backward({});
  total = total.to(float32);
  distributed::all_reduce(total);
  return total;
}

void clip_gradients(const Experiment& experiment) {
  if (const std::optional<double> limit = experiment.plan.clip_grad_norm)
    optim::clip_grad_norm_(experiment.optimizer->parameters(), *limit);
}

}  // namespace reel::experiment
