#include "run/training_batches.hpp"

#include <algorithm>

#include "random_streams.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/ops/random.hpp"

namespace reel::experiment {

TrainingBatches::TrainingBatches(const Experiment& experiment, std::int64_t first_step)
    : experiment_(experiment), step_(first_step) {
  Generator generator = experiment.shuffler;
  order_ = draw_order(generator);
  draws_per_epoch_ = generator.get_state().offset - experiment.shuffler.get_state().offset;

  // A table's rows are unpacked faster than a thread could hand them over.
  if (!experiment.augment && (!experiment.data.load || experiment.data.loaded_shape.size() == 1)) return;
  const auto fetch = [this](std::int64_t step) -> detail::FetchedBatch {
    try {
      return {make(step)};
    } catch (...) {
      return {.failure = std::current_exception()};
    }
  };
  constexpr std::int64_t steps_ahead = 2;
  ahead_.emplace(fetch, first_step, experiment.plan.steps, steps_ahead);
}

std::vector<Samples> TrainingBatches::next() {
  if (!ahead_) return make(step_++);
  detail::FetchedBatch fetched = ahead_->take();
  if (fetched.failure) std::rethrow_exception(fetched.failure);
  return std::any_cast<std::vector<Samples>>(std::move(fetched.batch));
}

std::vector<Samples> TrainingBatches::make(std::int64_t step) {
  const Plan& plan = experiment_.plan;
  const Tensor& order = order_of(step / plan.steps_per_epoch);
  Generator random = generator_for(Stream::augmenting, experiment_.shuffler.initial_seed());
  random.advance(static_cast<std::uint64_t>(step) << 28U);  // more than any step draws
  std::vector<Samples> batches;
  std::int64_t used = step % plan.steps_per_epoch * plan.batch_size * plan.accumulate;
  while (std::ssize(batches) < plan.accumulate && used < plan.samples_per_epoch) {
    const std::int64_t size = std::min(plan.batch_size, plan.samples_per_epoch - used);
    Samples batch = experiment_.data.loaded(experiment_.data.train.take(order.narrow(0, used, size)));
    if (experiment_.augment) batch.input = experiment_.augment(batch.input, random);
    batches.push_back(std::move(batch));
    used += size;
  }
  return batches;
}

Tensor TrainingBatches::draw_order(Generator& generator) const {
  const Dataset& data = experiment_.data;
  if (!experiment_.plan.shuffle) return arange(0, data.train.size(), data.overlap);
  if (data.overlap == 1) return randperm(data.train.size(), {.generator = &generator});
  return randint(data.train.size(), {experiment_.plan.samples_per_epoch}, {.generator = &generator});
}

const Tensor& TrainingBatches::order_of(std::int64_t epoch) {
  if (epoch == epoch_) return order_;
  Generator generator = experiment_.shuffler;
  generator.advance(epoch * draws_per_epoch_);
  order_ = draw_order(generator);
  epoch_ = epoch;
  return order_;
}

}  // namespace reel::experiment
