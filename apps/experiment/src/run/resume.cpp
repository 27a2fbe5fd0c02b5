#include "run/resume.hpp"

#include <algorithm>

#include "config/differences.hpp"
#include "config/json_file.hpp"
#include "config/json_path.hpp"
#include "config/wording.hpp"
#include "reel/core/fail.hpp"
#include "reel/experiment/train.hpp"

namespace reel::experiment {
namespace {

bool is_any_of(const std::string& json_path, std::initializer_list<std::string_view> keys) {
  return std::ranges::any_of(keys, [&](std::string_view key) { return is_within(json_path, key); });
}

bool holds_results(const RunFolder& folder) {
  const auto files = {folder.summary(),       folder.report(), folder.examples(),
                      folder.preprocessing(), folder.model(),  folder.tensorboard()};
  return file_size(folder.metrics()) > 0 || std::ranges::any_of(files, is_there);
}

Start read_start(Experiment& experiment, const RunFolder& folder) {
  const std::uint32_t data_checksum = checksum_of(experiment.data);
  Start start{{.data_checksum = data_checksum}};
  bool ends_otherwise = false;
  if (is_there(folder.checkpoint())) {
    const Checkpoint checkpoint(folder.checkpoint());
    ends_otherwise = check_same_run(checkpoint.config(), experiment.config);
    start.state = checkpoint.restore(experiment);
  } else if (is_there(folder.config())) {
    ends_otherwise = check_same_run(read_stored(folder.config()), experiment.config);
  } else if (holds_results(folder)) {
    fail("it has results but no config.json, so reel did not write them");
  }
  if (start.state.data_checksum != data_checksum)
    fail("the samples of '{}' are not those that it began with", experiment.data.source);
  if (start.state.step > experiment.plan.steps)
    fail("it has had {} steps, and the config asks for only {}", start.state.step, experiment.plan.steps);
  if (is_there(folder.summary()) && !ends_otherwise) {
    if (Json summary = read_stored(folder.summary()); summary["status"].string() == "finished")
      start.finished = std::move(summary);
  }
  if (!start.finished && is_there(folder.model()) && !is_there(folder.checkpoint()))
    fail("it has final weights, and no checkpoint to go on from");
  return start;
}

}  // namespace

bool check_same_run(const Json& saved, const Json& given) {
  bool ends_otherwise = false;
  std::vector<std::string> changes;
  for (const auto& [path, values] : differences({saved, given})) {
    if (path == "train.early_stopping" && values[1].is_null()) {
      // A default model's goes when a length is given, which would quietly trade the best weights for the
      // last.
      changes.push_back(text("{} was {}; give it again, or set it to false", path, values[0]));
    } else if (is_any_of(path, {"train.epochs", "train.steps", "train.early_stopping", "data.test_path"})) {
      ends_otherwise = true;
    } else if (!is_any_of(path,
                          {"device", "threads", "data.path", "data.cache_mb", "init_from", "train.log_every",
                           "train.eval_every", "train.checkpoint_every", "sweep", "$schema"})) {
      changes.push_back(text("{} was {} and is now {}", path, excerpt(values[0]), excerpt(values[1])));
    }
  }
  if (!changes.empty()) fail("its config differs: {}", join(changes, "; "));
  return ends_otherwise;
}

ResumeError refusal_to_resume(const std::filesystem::path& folder, const Error& reason) {
  return ResumeError{
      text("cannot resume '{}': {}. Nothing was changed; to start afresh, choose another --out",
           folder.string(), reason.what())};
}

Start find_start(Experiment& experiment, const RunFolder& folder) {
  try {
    return read_start(experiment, folder);
  } catch (const Error& error) {
    throw refusal_to_resume(folder.path(), error);
  }
}

void reopen(const RunFolder& folder) {
  for (const auto& file : {folder.summary(), folder.report(), folder.examples()}) remove(file);
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    const std::string name = entry.path().filename().string();
    if (name.starts_with(".reel-") && name.ends_with(".tmp")) remove(entry.path());
  }
}

}  // namespace reel::experiment
