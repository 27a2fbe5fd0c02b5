#pragma once

#include <optional>

#include "reel/experiment/train.hpp"
#include "run/checkpoint.hpp"

namespace reel::experiment {

/// Where a run starts, going by what its folder holds.
struct Start {
  TrainingState state;
  /// The summary of a run that has nothing left to do.
  std::optional<Json> finished = {};
};

/// Restores the experiment from the folder's checkpoint, if there is one. It throws ResumeError for a
/// damaged one or another run's, and changes no file.
Start find_start(Experiment& experiment, const RunFolder& folder);

/// Throws Error, with the keys, if the configs differ in what a resumed run must keep. Returns whether they
/// differ in how it ends: in its length, its early stopping or its test split.
bool check_same_run(const Json& saved, const Json& given);

ResumeError refusal_to_resume(const std::filesystem::path& folder, const Error& reason);

/// Removes what tells of a run's end, and what a killed save left behind.
void reopen(const RunFolder& folder);

}  // namespace reel::experiment
