#include "run/team.hpp"

#include <cmath>
#include <optional>

#include "config/json_path.hpp"
#include "metrics/batch_outputs.hpp"
#include "rank_messages.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/distributed/collectives.hpp"
#include "reel/distributed/process_group.hpp"
#include "run/checkpoint.hpp"
#include "run/same_experiment.hpp"
#include "run/step.hpp"
#include "run/training_batches.hpp"

namespace reel::experiment {
namespace {

struct Order {
  enum Kind : std::uint8_t { none, resume, step, validate, test, step_schedule, finish };
  Kind kind = none;
  double value = 0;
  /// The one thing that the others have a say in.
  bool is_interrupted = false;
};

/// Every rank learns the order of rank 0, and whether any is asked to interrupt.
Order exchange(const Order& own) {
  const detail::Unwatched unwatched;
  const Tensor sum =
      tensor(std::vector<double>{static_cast<double>(own.kind), own.value, own.is_interrupted ? 1.0 : 0.0},
             {.dtype = float64, .device = Device()});
  distributed::all_reduce(sum);
  const std::vector<double> values = sum.to_vector<double>();
  return {static_cast<Order::Kind>(std::lround(values[0])), values[1], values[2] > 0};
}

// These go as messages, so that only rank 0 need see the run's folder.
void send(const StateDict& tensors) { distributed::broadcast_bytes(to_message(tensors)); }
StateDict receive() { return from_message(distributed::broadcast_bytes({})); }

/// Dropout must not repeat itself across the ranks. A rank's numbers follow from the step, so a checkpoint
/// need not hold them.
void seed_for_step(std::uint64_t seed, std::int64_t step) {
  constexpr std::uint64_t odd_and_large = 0x9e3779b97f4a7c15;
  default_generator().set_state(
      {.seed = seed + odd_and_large * static_cast<std::uint64_t>(distributed::get_rank()),
       .offset = static_cast<std::uint64_t>(step) << 36U});
}

}  // namespace

// Each loss comes already divided by the whole step's weight, so that float16 sees what one process would.
Team::Team(Experiment& experiment) : experiment_(experiment), model_(*experiment.model, {.average = false}) {
  check_same_experiment(experiment);
}

void Team::resume(std::int64_t step) {
  exchange({Order::resume, static_cast<double>(step)});
  send(trained_state(experiment_));
}

bool Team::begin_step() { return !exchange({Order::step}).is_interrupted; }

void Team::begin_evaluation(const Samples& split) {
  const std::optional<Samples>& test = experiment_.data.test;
  exchange({test && &split == &*test ? Order::test : Order::validate});
  send(experiment_.model->state_dict());  // early stopping may have gone back to earlier ones
}

void Team::step_schedule(double metric) { exchange({Order::step_schedule, metric}); }

void Team::finish(const Json& summary) {
  exchange({Order::finish});
  send(experiment_.model->state_dict());
  distributed::broadcast_bytes(to_string(summary));
}

Json Team::follow(const TrainOptions& options) {
  std::int64_t step = 0;
  std::optional<TrainingBatches> batches;
  std::optional<LossScaling> scaling;
  if (experiment_.scaler.is_enabled()) scaling.emplace(experiment_, 0);
  experiment_.model->train();
  for (bool is_interrupted = false;;) {
    is_interrupted = is_interrupted || (options.should_interrupt && options.should_interrupt());
    const Order order = exchange({.is_interrupted = is_interrupted});
    if (order.kind == Order::resume) {
      step = std::llround(order.value);
      load_trained_state(experiment_, receive());
    } else if (order.kind == Order::validate || order.kind == Order::test) {
      experiment_.model->load_state_dict(receive());
      const Dataset& data = experiment_.data;
      const Samples& split = order.kind == Order::test ? *data.test : *data.validation;
      visit_outputs(experiment_, split, Workers::all_ranks, {});
    } else if (order.kind == Order::step_schedule) {
      experiment_.schedule.each_validation->step(order.value);
    } else if (order.kind == Order::finish) {
      experiment_.model->load_state_dict(receive());
      return Json::parse(distributed::broadcast_bytes({}));
    } else if (!order.is_interrupted) {
      if (!batches) batches.emplace(experiment_, step, Share::of_this_rank());
      seed_for_step(experiment_.shuffler.initial_seed(), step++);
      take_step(experiment_, batches->next(), scaling ? &*scaling : nullptr, &model_);
      if (options.on_step) options.on_step(step);
    }
  }
}

Json Team::figures() const {
  const distributed::Traffic& traffic = model_.traffic();
  return Json::Object{{"ranks", distributed::get_world_size()},
                      {"buckets", traffic.buckets},
                      {"gradient_bytes", traffic.gradient_bytes},
                      {"buffer_bytes", traffic.buffer_bytes}};
}

Json train_data_parallel(Experiment& experiment, const std::function<RunFolder()>& make_folder,
                         const TrainOptions& options) {
  if (distributed::get_world_size() == 1) return train(experiment, make_folder(), options);
  blame("model", [&] { distributed::check_ranks_can_share(*experiment.model); });
  Team team(experiment);
  if (distributed::get_rank() > 0) return team.follow(options);
  Json summary = lead_training(experiment, make_folder(), options, &team);
  team.finish(summary);
  return summary;
}

}  // namespace reel::experiment
