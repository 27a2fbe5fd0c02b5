#include <algorithm>

#include "batches.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/allocator.hpp"
#include "reel/core/fail.hpp"
#include "reel/experiment/experiment.hpp"
#include "run/gradients.hpp"
#include "run/introduction.hpp"
#include "text_table.hpp"

namespace reel::experiment {
namespace {

/// The first training samples, over again if there are too few.
Samples some_samples(const Dataset& data, std::int64_t count) {
  return data.loaded(data.train.take(arange(count) % data.train.size()));
}

Tensor forward(const Experiment& experiment, const Samples& samples) {
  return outputs_for(experiment, samples, targets_of(experiment, samples));
}

/// The model's own layers, or a ready model's parts, in the order in which they run.
std::vector<TextRow> layer_rows(const Experiment& experiment) {
  std::vector<TextRow> rows{{"layer", "type", "output", "parameters"},
                            {"", "input", to_string(experiment.data.sample_shape()), ""}};
  std::vector<HookHandle> hooks;
  for (const auto& [name, module] : experiment.model->named_modules()) {
    const bool is_shown =
        module->children().empty() ? std::ranges::count(name, '.') < 2 : std::ranges::count(name, '.') == 1;
    if (!is_shown) continue;
    hooks.push_back(module->register_forward_hook(
        [&rows, path = name](nn::Module& layer, const Tensor&, const Tensor& out) {
          rows.push_back({path, std::string(layer.type_name()),
                          to_string(out.shape().slice(std::min(1, out.dim()), out.dim())),
                          std::to_string(count_parameters(layer))});
        }));
  }
  const NoGrad paused;
  forward(experiment, some_samples(experiment.data, 2));
  for (const HookHandle& hook : hooks) hook.remove();
  return rows;
}

std::int64_t bytes_of(const StateDict& tensors) {
  std::int64_t bytes = 0;
  for (const auto& [name, tensor] : tensors) bytes += tensor.nbytes();
  return bytes;
}

/// What the tape holds at the end of a forward pass. It grows in step with the batch, so two small ones tell.
double activation_bytes(const Experiment& experiment) {
  const auto held_for = [&](std::int64_t count) {
    const Samples samples = some_samples(experiment.data, count);
    const std::int64_t before = allocator(experiment.device).stats().live_bytes;
    const Tensor outputs = forward(experiment, samples);
    return static_cast<double>(allocator(experiment.device).stats().live_bytes - before);
  };
  const std::int64_t batch = std::min(experiment.plan.batch_size, experiment.plan.samples_per_epoch);
  const double small = held_for(2);
  return small + (held_for(4) - small) / 2 * static_cast<double>(batch - 2);
}

std::string size_text(double bytes) {
  return bytes < 1e6   ? text("{:.1f} kB", bytes / 1e3)
         : bytes < 1e9 ? text("{:.1f} MB", bytes / 1e6)
                       : text("{:.2f} GB", bytes / 1e9);
}

}  // namespace

std::string dry_run(Experiment experiment) {
  // What is alive besides the model is the data, with whatever its reader keeps.
  const auto weights = static_cast<double>(bytes_of(experiment.model->named_parameters()) +
                                           bytes_of(experiment.model->named_buffers()));
  const double data =
      static_cast<double>(allocator().stats().live_bytes) - (experiment.device.is_cuda() ? 0 : weights);
  const std::string layers = aligned(layer_rows(experiment));
  const double activations = activation_bytes(experiment);
  experiment.optimizer->step(
      [&] { return compute_gradients(experiment, {some_samples(experiment.data, 2)}); });
  std::int64_t trained = 0;
  for (const Tensor& parameter : experiment.model->parameters())
    trained += parameter.requires_grad() ? parameter.numel() : 0;

  const std::pair<const char*, double> parts[] = {
      {"weights", weights * (experiment.plan.early_stopping ? 2 : 1)},
      {"gradients", static_cast<double>(trained * element_size(float32))},
      {"optimizer", static_cast<double>(bytes_of(experiment.optimizer->state_dict()))},
      {"activations", activations},
      {"data", data}};
  std::vector<TextRow> memory{{"memory", "estimate"}};
  double total = 0;
  for (const auto& [name, bytes] : parts) {
    memory.push_back({name, size_text(bytes)});
    total += bytes;
  }
  memory.push_back({"total", size_text(total)});
  return text("{}\n\n{}\nparameters: {} ({} trained)\nsteps: {}, in batches of {}\n\n{}",
              describe_data(experiment), layers, count_parameters(*experiment.model), trained,
              experiment.plan.steps, experiment.plan.batch_size, aligned(memory));
}

}  // namespace reel::experiment
