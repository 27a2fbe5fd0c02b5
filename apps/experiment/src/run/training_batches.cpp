#include "run/training_batches.hpp"

#include <algorithm>

#include "random_streams.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/ops/random.hpp"
#include "reel/distributed/process_group.hpp"
#include "reel/nn/batch_norm.hpp"

namespace reel::experiment {
namespace {

bool has_batch_norm(const nn::Module& model) {
  return std::ranges::any_of(model.named_modules(), [](const auto& named) {
    return dynamic_cast<const nn::BatchNorm*>(named.second) != nullptr;
  });
}

std::uint64_t draws_to_augment_one(const Experiment& experiment) {
  Generator generator;
  experiment.augment(zeros(experiment.data.sample_shape()).unsqueeze(0), generator);
  return generator.get_state().offset;
}

}  // namespace

Share Share::of_this_rank() { return {distributed::get_rank(), distributed::get_world_size()}; }

std::int64_t samples_in_step(const Plan& plan, std::int64_t step) {
  const std::int64_t whole = plan.batch_size * plan.accumulate;
  return std::min(whole, plan.samples_per_epoch - step % plan.steps_per_epoch * whole);
}

TrainingBatches::TrainingBatches(const Experiment& experiment, std::int64_t first_step, Share share)
    : experiment_(experiment), step_(first_step), share_(share) {
  if (has_batch_norm(*experiment.model)) smallest_share_ = 2;  // one sample may have no variance
  if (share.ranks > 1 && experiment.augment) draws_per_image_ = draws_to_augment_one(experiment);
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
  for (const std::int64_t end = used + samples_in_step(plan, step); used < end;) {
    const std::int64_t size = std::min(plan.batch_size, end - used);
    const auto [first, count] = share_of(size);
    random.advance(first * draws_per_image_);
    if (count > 0) {
      Samples batch =
          experiment_.data.loaded(experiment_.data.train.take(order.narrow(0, used + first, count)));
      if (experiment_.augment) batch.input = experiment_.augment(batch.input, random);
      batches.push_back(std::move(batch));
    }
    random.advance((size - first - count) * draws_per_image_);
    used += size;
  }
  return batches;
}

std::pair<std::int64_t, std::int64_t> TrainingBatches::share_of(std::int64_t size) const {
  const std::int64_t takers = std::clamp<std::int64_t>(size / smallest_share_, 1, share_.ranks);
  // The first ranks take one more each, until what is left over is used up.
  const auto start = [&](std::int64_t rank) {
    return std::min(size, rank * (size / takers) + std::min(rank, size % takers));
  };
  return {start(share_.rank), start(share_.rank + 1) - start(share_.rank)};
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
