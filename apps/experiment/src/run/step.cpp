#include "run/step.hpp"

namespace reel::experiment {

Tensor take_step(Experiment& experiment, const std::vector<Samples>& batches, LossScaling* scaling,
                 distributed::DistributedDataParallel* ranks) {
  // L-BFGS asks for the gradients many times in a step, and the others once.
  const auto closure = [&] {
    Tensor loss = compute_gradients(experiment, batches, ranks);
    clip_gradients(experiment);
    return loss;
  };
  Tensor loss = scaling ? scaling->step(batches, ranks) : experiment.optimizer->step(closure);
  // Also after a skipped step, which only a read from the device could tell.
  if (experiment.schedule.each_step) experiment.schedule.each_step->step();
  return loss;
}

}  // namespace reel::experiment
