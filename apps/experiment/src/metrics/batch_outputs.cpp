#include "metrics/batch_outputs.hpp"

#include <algorithm>
#include <optional>

#include "rank_messages.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/distributed/process_group.hpp"

namespace reel::experiment {
namespace {

/// Batches of the training size reuse the blocks that the allocator already holds.
std::int64_t batch_size_of(const Experiment& experiment) {
  return std::clamp<std::int64_t>(experiment.plan.batch_size, 32, 256);
}

std::string pack(const BatchOutputs& batch) {
  const detail::Unwatched unwatched;
  StateDict parts{{"first", tensor(batch.first_sample)},
                  {"outputs", batch.outputs},
                  {"rows", batch.targets.rows},
                  {"weight", tensor(batch.targets.weight, {.dtype = float64})}};
  if (batch.targets.places.defined()) parts.set("places", batch.targets.places);
  return to_message(parts);
}

BatchOutputs unpack(const std::string& bytes, Device device) {
  const detail::Unwatched unwatched;
  const StateDict parts = from_message(bytes);
  const auto on_device = [&](const char* name) {
    return parts.contains(name) ? parts.at(name).to(device) : Tensor();
  };
  return {parts.at("first").item<std::int64_t>(),
          on_device("outputs"),
          {on_device("rows"), on_device("places"), parts.at("weight").item<double>()}};
}

}  // namespace

void visit_outputs(const Experiment& experiment, const Samples& split, Workers workers,
                   const std::function<void(const BatchOutputs&)>& visit) {
  const NoGrad paused;
  nn::Module& model = *experiment.model;
  const bool was_training = model.is_training();
  model.eval();

  const std::int64_t batch_size = batch_size_of(experiment);
  const std::vector<Samples> batches = batches_in_order(split, batch_size);
  const auto run_batch = [&](std::int64_t number) -> std::optional<BatchOutputs> {
    if (number >= std::ssize(batches)) return {};
    const Samples batch = experiment.data.loaded(batches[number]);
    const Targets targets = targets_of(experiment, batch);
    if (targets.rows.size(0) == 0) return {};
    return BatchOutputs{number * batch_size, outputs_for(experiment, batch, targets), targets};
  };
  const bool is_shared = workers == Workers::all_ranks;
  const int rank = is_shared ? distributed::get_rank() : 0;
  const int ranks = is_shared ? distributed::get_world_size() : 1;
  for (std::int64_t first = 0; first < std::ssize(batches); first += ranks) {
    const std::optional<BatchOutputs> own = run_batch(first + rank);
    if (!is_shared) {
      if (own && visit) visit(*own);
      continue;
    }
    for (const std::string& bytes : distributed::all_gather_bytes(own ? pack(*own) : "")) {
      if (!bytes.empty() && visit) visit(unpack(bytes, experiment.device));
    }
  }
  model.train(was_training);
}

}  // namespace reel::experiment
