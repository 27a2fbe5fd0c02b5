#include "run/saved_preprocessing.hpp"

#include <algorithm>

#include "config/json_file.hpp"
#include "config/json_lists.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr const char* task_names[] = {"classification", "binary", "regression"};

Json to_json(const TargetFormat& targets) {
  return Json::Object{{"task", task_names[static_cast<int>(targets.task)]},
                      {"shape", list_of(targets.shape)},
                      {"classes", targets.classes},
                      {"is_soft", targets.is_soft},
                      {"is_input", targets.is_input},
                      {"is_per_step", targets.is_per_step},
                      {"class_names", list_of(targets.meaning.classes)},
                      {"names", list_of(targets.meaning.names)},
                      {"mean", list_of(targets.meaning.mean)},
                      {"std", list_of(targets.meaning.std)}};
}

TargetFormat targets_from(const Json& saved) {
  const auto* task = std::ranges::find(task_names, saved["task"].string());
  if (task == std::end(task_names)) fail("the task {} is unknown", saved["task"]);
  TargetFormat targets{.task = static_cast<Task>(task - task_names),
                       .classes = saved["classes"].integer(),
                       .is_soft = saved["is_soft"].boolean(),
                       .is_input = saved["is_input"].boolean(),
                       .is_per_step = saved["is_per_step"].boolean(),
                       .meaning = {strings_of(saved["class_names"]), strings_of(saved["names"]),
                                   numbers_of(saved["mean"]), numbers_of(saved["std"])}};
  for (const Json& size : saved["shape"].list()) targets.shape.push_back(size.integer());
  return targets;
}

}  // namespace

void save_preprocessing(const Experiment& experiment, const RunFolder& folder) {
  write_json(folder.preprocessing(),
             Json::Object{{"format_version", run_format_version},
                          {"encoding", experiment.data.encoding},
                          {"targets", to_json(experiment.targets)},
                          {"mean_target", list_of(experiment.mean_target.to_vector<double>())},
                          {"outputs", experiment.outputs},
                          {"gives_probabilities", experiment.loss.takes_probabilities}});
}

void load_preprocessing(const RunFolder& folder, TrainedModel& trained) {
  const Json saved = read_stored(folder.preprocessing());
  try {
    trained.encoding = saved["encoding"];
    trained.targets = targets_from(saved["targets"]);
    trained.mean_target = tensor(numbers_of(saved["mean_target"]), {.dtype = float64});
    trained.outputs = saved["outputs"].integer();
    trained.gives_probabilities = saved["gives_probabilities"].boolean();
  } catch (const Error& error) {
    fail("'{}' is damaged: {}", folder.preprocessing().string(), error.what());
  }
}

}  // namespace reel::experiment
