#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "reel/experiment/experiment.hpp"
#include "reel/experiment/json.hpp"
#include "reel/experiment/run_folder.hpp"
#include "reel/inspect/checker.hpp"

namespace reel::experiment {

/// How much a message matters.
enum class LogLevel : std::uint8_t { trace, debug, info, warn, error, off };

/// The options of train.
struct TrainOptions {
  /// The least that goes to standard error; progress counts as `info`. train.log always has `info` and above.
  LogLevel log_level = LogLevel::off;
  /// Profiles the training steps, into the log and the folder's profile.txt and trace.json.
  bool profile = false;
  /// Runs the mistake checker, and logs its findings as warnings. They have no file and no line, and their
  /// remedies speak of the config.
  std::optional<inspect::CheckOptions> check = {};

  // Callbacks, all on the thread that trains.
  /// With each message that goes to train.log.
  std::function<void(LogLevel level, const std::string& message)> on_log = {};
  /// After each step, with its number, counted from 1.
  std::function<void(std::int64_t step)> on_step = {};
  /// With each record that goes to metrics.jsonl.
  std::function<void(const Json& record)> on_record = {};
  /// Asked after each step. True ends the training there, and the run is evaluated and saved as usual.
  std::function<bool()> should_finish = {};
  /// Asked before each step. True saves a checkpoint, and `train` returns with the status "interrupted".
  std::function<bool()> should_interrupt = {};
};

/// What is in a folder cannot be resumed by this experiment. Nothing there has been changed.
class ResumeError : public Error {
 public:
  using Error::Error;
};

/// Trains, evaluates and fills the folder; returns what summary.json holds. In a folder that holds a run, it
/// goes on from the checkpoint. Throws Error if the run diverges or a file cannot be written.
Json train(Experiment& experiment, const RunFolder& folder, const TrainOptions& options = {});

/// `train` on all the ranks of `distributed::init_process_group`, which share each batch; every rank calls
/// it. Only rank 0 calls `make_folder`, logs and writes. The others heed `on_step` and
/// `should_interrupt`, and end with the same weights and summary. If the ranks' experiments differ, all get a
/// MismatchError.
Json train_data_parallel(Experiment& experiment, const std::function<RunFolder()>& make_folder,
                         const TrainOptions& options = {});

}  // namespace reel::experiment
