#include <utility>

#include "batch_norms.hpp"
#include "config/conform.hpp"
#include "config/json_path.hpp"
#include "data/common_options.hpp"
#include "data/faults.hpp"
#include "data/inputs.hpp"
#include "data/splits.hpp"
#include "data/targets.hpp"
#include "defaults.hpp"
#include "images/augment.hpp"
#include "metrics/evaluate.hpp"
#include "metrics/names.hpp"
#include "model/build.hpp"
#include "model/outputs.hpp"
#include "model/weights.hpp"
#include "parameter_groups.hpp"
#include "plan.hpp"
#include "precision.hpp"
#include "random_streams.hpp"
#include "reel/core/allocator.hpp"
#include "reel/core/fail.hpp"
#include "reel/distributed/process_group.hpp"
#include "reel/experiment/experiment.hpp"
#include "reel/kernels/runtime.hpp"

namespace reel::experiment {
namespace {

Device parse_device(const std::string& name) {
  // A GPU that is not named by its number is the rank's own.
  if (name == "auto") return distributed::local_device();
  if (name == "cuda" && distributed::get_world_size() > 1 && distributed::local_device().is_cuda())
    return distributed::local_device();
  try {
    return Device(name);
  } catch (const Error&) {
    fail("'{}' is not a device; use auto, cpu, cuda or cuda:N", name);  // Device knows no "auto"
  }
}

Device choose_device(const std::string& name) {
  const Device device = parse_device(name);
  allocator(device);  // throws for one that is not there
  return device;
}

/// cross_entropy for labels, and mse for numbers.
const char* default_loss(const Section& options, const Dataset& dataset, const ModelOutline& model) {
  if (dataset.task == Task::binary) return "bce_with_logits";
  const Tensor& targets = dataset.train.target;
  const bool has_numbers =
      rebuilds_input(options) ? !model.takes_tokens : targets.defined() && targets.is_floating_point();
  return dataset.task == Task::regression || (!dataset.task && has_numbers) ? "mse" : "cross_entropy";
}

/// An experiment with its data and its plan.
Experiment load_data(const Section& config, const Registry& registry, Device device) {
  const Section options = config.section("data");
  Generator generator = generator_for(Stream::data, options["seed"].integer());
  inherit_vocabulary(config);
  const Json& stopping = config["train"]["early_stopping"];
  const bool stops_early = stopping.kind() == Json::Kind::boolean ? stopping.boolean() : !stopping.is_null();
  if (stops_early && options["split"].is_null())
    options.value_or("validation_fraction", 0.1);  // even beside a test split
  DataContext context{generator};
  if (!config["loss"].is_null()) context.task = registry.losses.task(config.section("loss"));
  Dataset dataset = registry.data.make(options, context);

  const bool has_default_model = config["model"].is_null();
  if (has_default_model) {
    config.value_or("model", conform_part("model", default_model(dataset, rebuilds_input(options)),
                                          schema::one_or_list(schema::typed(registry.layers.types()))));
  }
  const ModelOutline model = outline_of(model_layers(config));
  settle_inputs(dataset, model);
  config.value_or("loss", conform_part("loss", Json::Object{{"type", default_loss(options, dataset, model)}},
                                       schema::typed(registry.losses.types())));
  const Section loss = config.section("loss");
  TargetFormat targets = settle_targets(dataset, options, loss, registry.losses.task(loss), model);
  split_off_validation(options, dataset, generator);
  allocator().empty_cache();  // or the unsplit samples would stay resident
  const InputFormat input = fit_input_format(options, dataset, model);
  note_input_units(targets, input);
  settle_train(config.section("train"), dataset, has_default_model);
  return {.device = device,
          .data = dataset,
          .preprocessing = {input, device},
          .targets = targets,
          .plan = make_plan(config.section("train"), dataset),
          .shuffler = generator_for(Stream::shuffling, config["seed"].integer()),
          .warnings = dataset.warnings};
}

void survey_targets(Experiment& experiment) {
  const Dataset& dataset = experiment.data;
  const TargetFormat& targets = experiment.targets;
  experiment.mean_target = mean_target(experiment, dataset.train, dataset.overlap);
  if (!targets.has_labels() || !dataset.vocabulary.empty()) return;
  for_each_split(dataset, [&](const Samples& split, const std::string& suffix) {
    if (!targets.ignored_label || isfinite(mean_target(experiment, split)).all().item<bool>()) return;
    fail("every label of the {} split is loss.ignore_index, {}, so it has no loss",
         suffix.empty() ? "training" : suffix.substr(1), *targets.ignored_label);
  });
  // One mistyped label makes classes of all the numbers below it.
  const auto unseen = (experiment.mean_target == 0).sum().item<std::int64_t>();
  if (2 * unseen <= targets.classes) return;
  experiment.warnings.push_back(text("data: {} of its {} classes (from {}) have no training sample", unseen,
                                     targets.classes, dataset.classes_origin));
}

/// Returns the outputs in a row.
std::int64_t add_model(const Section& config, const Registry& registry, Experiment& experiment) {
  const Plan& plan = experiment.plan;
  const std::int64_t smallest_batch = (plan.samples_per_epoch - 1) % plan.batch_size + 1;
  LayerContext context = first_context(registry, experiment.preprocessing.format(), smallest_batch);
  context.out_features = [&](const Shape& input) { return wanted_features(experiment.targets, input); };
  manual_seed(config["seed"].integer());
  BuiltModel built = build_model(config, context);
  experiment.model = std::move(built.model);
  const std::int64_t outputs = check_outputs(built.shapes, model_layers(config), experiment);
  check_causal(experiment);
  start_weights(config, experiment);
  check_batch_norms(config, *experiment.model, context);
  place_model(*experiment.model, experiment.device);
  return outputs;
}

/// Some losses take what a certain last layer gives, and quietly learn nothing from anything else.
void check_last_layer(const Section& config, Experiment& experiment) {
  const std::string& loss = config["loss"]["type"].string();
  const std::string last = innermost_layers(model_layers(config)).back()["type"].string();
  const auto warn = [&](const char* advice) {
    experiment.warnings.push_back(
        text("loss: {} does not suit a model that ends with {}; {}", loss, last, advice));
  };
  if ((loss == "nll" || loss == "kl_div") && last != "log_softmax") warn("end it with log_softmax");
  if (loss == "bce" && last != "sigmoid" && last != "softmax")
    warn("end it with sigmoid, or use bce_with_logits");
  if (loss == "cross_entropy" && last == "softmax") warn("remove that layer");
  if (loss == "bce_with_logits" && last == "sigmoid") warn("remove that layer");
}

Schedule make_schedule(const Section& options, const Registry& registry, const Experiment& experiment) {
  Schedule schedule = registry.schedules.make(options, *experiment.optimizer, experiment.plan.steps);
  if (schedule.each_validation && !experiment.data.validation)
    fail("it goes by the validation split, and there is none; set data.validation_fraction");
  if (schedule.metric != "loss" && schedule.metric != main_metric(experiment.targets.task))
    fail("it goes by the validation {}, which this loss does not have; go by the loss", schedule.metric);
  return schedule;
}

/// Drops the optional keys that stayed unset. A null that the user wrote against a default stays.
Json without_unset(const Json& value, const Json& written) {
  const auto has = [&](Json::Kind kind) { return written.kind() == kind; };
  if (value.kind() == Json::Kind::list) {
    Json::List items;
    for (const Json& item : value.list())
      items.push_back(without_unset(item, has(Json::Kind::list) ? written.list()[items.size()] : Json()));
    return items;
  }
  if (value.kind() != Json::Kind::object) return value;
  Json::Object members;
  for (const auto& [key, member] : value.object()) {
    const bool was_written = has(Json::Kind::object) && written.contains(key);
    if (member.is_null() && !(was_written && written[key].is_null())) continue;
    members.push_back({key, without_unset(member, was_written ? written[key] : Json())});
  }
  return members;
}

}  // namespace

Experiment prepare(const Config& config, const Registry& registry) {
  Json values = conform(config, registry.config_schema());
  settle_length(values.slot("train"), config);
  const bool has_sweep = !std::exchange(values.slot("sweep"), Json()).is_null();
  values.slot("$schema") = Json();
  const Section root(values, "");

  const Device device = blame("device", [&] { return choose_device(values["device"].string()); });
  if (!values["threads"].is_null()) set_num_threads(static_cast<int>(values["threads"].integer()));

  Experiment experiment = blame("data", [&] { return load_data(root, registry, device); });
  blame("data", [&] { survey_targets(experiment); });
  if (has_sweep) experiment.warnings.emplace_back("sweep: has no effect on one run; use reel sweep");
  set_augmentation(root.section("data"), experiment);
  blame("train.monitor", [&] { check_metric(experiment.plan.monitor, experiment.targets); });
  experiment.outputs = add_model(root, registry, experiment);
  const LossContext for_loss{experiment.targets, experiment.outputs, experiment.mean_target, device};
  experiment.loss = blame("loss", [&] { return registry.losses.make(root.section("loss"), for_loss); });
  check_last_layer(root, experiment);
  experiment.optimizer = blame("optimizer", [&] {
    const Section options = root.section("optimizer");
    return registry.optimizers.make(options, group_parameters(options, *experiment.model));
  });
  set_precision(root, experiment);
  if (!values["schedule"].is_null()) {
    experiment.schedule =
        blame("schedule", [&] { return make_schedule(root.section("schedule"), registry, experiment); });
  }
  Json written = config.values();
  written.slot("sweep") = false;  // so that even a null one goes
  experiment.config = without_unset(values, written);
  return experiment;
}

}  // namespace reel::experiment
