#include "run/introduction.hpp"

#include "metrics/names.hpp"
#include "reel/core/fail.hpp"
#include "reel/distributed/process_group.hpp"
#include "reel/kernels/cuda.hpp"
#include "reel/kernels/runtime.hpp"

namespace reel::experiment {
namespace {

std::string describe_sizes(const Dataset& data) {
  if (!data.vocabulary.empty() && data.validation && data.validation->lengths.defined()) {
    return text("{} characters to train on, {} for validation", data.train.size() + data.overlap,
                data.validation->lengths.sum().item<std::int64_t>());
  }
  const auto size = [](const std::optional<Samples>& split) { return split ? split->size() : 0; };
  return text("{} train, {} validation, {} test", data.train.size(), size(data.validation), size(data.test));
}

std::string describe(const TargetFormat& targets) {
  if (targets.is_input) return "itself";
  if (targets.task == Task::classification)
    return text("{} classes{}", targets.classes,
                targets.shape.empty() ? "" : text(" at each of {}", targets.shape));
  return text("{} {}", targets.task == Task::binary ? "yes or no" : "numbers",
              targets.shape.empty() ? Shape{1} : targets.shape);
}

}  // namespace

std::int64_t count_parameters(const nn::Module& model) {
  std::int64_t count = 0;
  for (const Tensor& parameter : model.parameters()) count += parameter.numel();
  return count;
}

std::string describe_data(const Experiment& experiment) {
  const Dataset& data = experiment.data;
  return text("data: {}; {} to {}", describe_sizes(data), data.sample_shape(), describe(experiment.targets));
}

void introduce(const Experiment& experiment, const RunFolder& folder, Log& log) {
  const Dataset& data = experiment.data;
  log.write(LogLevel::info, text("run folder: {}", folder.path().string()));
  for (const std::string& note : data.notes) log.write(LogLevel::info, note);
  log.write(LogLevel::info, describe_data(experiment));
  log.write(LogLevel::info,
            text("model: {} parameters on {} ({}, threads: {})", count_parameters(*experiment.model),
                 experiment.device, simd_target(), get_num_threads()));
  if (!experiment.device.is_cuda() && experiment.config["device"].string() == "auto")
    log.write(LogLevel::info, text("no GPU is used: {}", cuda::why_unavailable()));
  if (experiment.precision != float32) {
    log.write(LogLevel::info, text("precision: autocast to {}, {} loss scaling", experiment.precision,
                                   experiment.scaler.is_enabled() ? "with" : "without"));
  }
  log.write(LogLevel::debug, text("preprocessing: {}", experiment.preprocessing.format().to_json()));
  for (const auto& [name, tensor] : experiment.model->state_dict()) {
    log.write(LogLevel::debug, text("{}: {} {}", name, tensor.dtype(), tensor.shape()));
  }
  for (const std::string& warning : experiment.warnings) log.write(LogLevel::warn, warning);
  if (!data.validation && !experiment.config["train"]["eval_every"].is_null()) {
    log.write(LogLevel::warn,
              "train.eval_every has no validation split to evaluate; set data.validation_fraction");
  }
}

void introduce_ranks(const Experiment& experiment, Log& log) {
  const int ranks = distributed::get_world_size();
  const int local_ranks = distributed::get_local_world_size();
  log.write(LogLevel::info, text("data parallel: {} ranks ({} on this host) share each batch of {}", ranks,
                                 local_ranks, experiment.plan.batch_size));
  if (experiment.plan.batch_size < ranks)
    log.write(LogLevel::warn,
              text("train.batch_size: leaves some ranks without work; raise it to {} or more", ranks));
  if (experiment.device.is_cuda() && cuda::device_count() < local_ranks) {
    log.write(LogLevel::info, text("the {} ranks of this host are more than the GPUs that rank 0 sees, {}",
                                   local_ranks, cuda::device_count()));
  }
}

void warn_if_nothing_learnt(Task task, const Json::Object& results, Log& log) {
  if (results.empty()) return;
  const auto& [split, scores] = results.back();
  const double metric = scores[main_metric(task)].number();
  const double baseline = scores["baseline"].number();
  const bool is_error = task == Task::regression;
  if (is_error ? metric < baseline : metric > baseline) return;
  log.write(LogLevel::warn,
            text("the {} {}, {:.4f}, is no better than the baseline of always guessing the {}, "
                 "{:.4f}; try another optimizer.lr, or train for longer",
                 split, main_metric(task), metric, is_error ? "mean" : "commonest class", baseline));
}

}  // namespace reel::experiment
