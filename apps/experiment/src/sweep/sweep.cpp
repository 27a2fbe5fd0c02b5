#include "reel/experiment/sweep.hpp"

#include <algorithm>
#include <map>

#include "config/json_file.hpp"
#include "metrics/evaluate.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"
#include "reel/kernels/runtime.hpp"
#include "report/pages.hpp"
#include "run/file_lock.hpp"
#include "run/log.hpp"
#include "run/progress.hpp"
#include "run/resume.hpp"
#include "sweep/points.hpp"
#include "sweep/sweep_file.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

class Sweep {
 public:
  Sweep(const Config& config, fs::path folder, const SweepOptions& options, const Registry& registry)
      : config_(config), folder_(std::move(folder)), options_(options), registry_(registry) {
    for (Json& point : sweep_points(config, registry))
      runs_.emplace_back(Json::Object{{"run", ""}, {"values", std::move(point)}, {"status", "waiting"}});
  }

  Json run() {
    try_first_points();
    try {
      claim_folder();
    } catch (const Error& error) {
      throw ResumeError(error.what());
    }
    log_.emplace(folder_ / "sweep.log", options_.train);
    log_->write(LogLevel::info, text("sweep folder: {}; {} runs", folder_.string(), runs_.size()));
    if (monitor_ == "loss" && to_string(config_.values()["sweep"]).find("\"loss") != std::string::npos)
      log_->write(
          LogLevel::warn,
          "different losses cannot be compared; set train.monitor to a metric, such as rmse or accuracy");
    save("running");
    for (std::size_t i = 0; i < runs_.size(); ++i) {
      if (runs_[i]["status"].string() == "finished") continue;
      const bool is_asked_to_stop = options_.train.should_interrupt && options_.train.should_interrupt();
      if (is_asked_to_stop || !train_point(i)) return conclude("interrupted");
      save("running");
    }
    return conclude("finished");
  }

 private:
  /// Ranking by the test split would spoil it, so a part of the training data validates even beside one.
  Experiment prepare_point(const Json& point) const {
    if (get_num_threads() != threads_) set_num_threads(threads_);
    Config config = config_at(config_, point);
    const Json& data = config.values()["data"];
    const bool may_lack_split =
        data.kind() == Json::Kind::object && data["validation_fraction"].is_null() && data["split"].is_null();
    if (may_lack_split) config.set("data.validation_fraction", 0.1);
    Experiment experiment = prepare(config, registry_);
    if (!experiment.data.validation)
      throw ConfigError("data.validation_fraction",
                        "is 0, but a sweep ranks its runs by the validation split; raise it");
    return experiment;
  }

  /// Bad data fails every point, and should leave no folder behind.
  void try_first_points() {
    std::exception_ptr first_fault;
    for (const Json& run : runs_) {
      try {
        monitor_ = prepare_point(run["values"]).plan.monitor;
        return;
      } catch (const ConfigError& error) {
        const bool may_differ = to_string(config_.values()["sweep"]).find("\"data") != std::string::npos;
        if (std::string_view(error.what()).starts_with("data") && !may_differ) throw;
        if (!first_fault) first_fault = std::current_exception();
      }
    }
    std::rethrow_exception(first_fault);
  }

  void claim_folder() {
    std::error_code error;
    if (folder_.empty()) fail("the sweep folder's name is empty; give --out a folder");
    const bool is_resumed = is_there(folder_ / "sweep.log") || is_there(sweep_file(folder_));
    for (const char* name : {"metrics.jsonl", "model.safetensors", "report.html", "sweep.csv", "run-001"}) {
      if (!is_resumed && is_there(folder_ / name))
        fail("'{}' already holds {}; choose another --out", folder_.string(), name);
    }
    create_directories(folder_, error);
    if (!error) lock_ = lock_file(folder_ / "sweep.log", Creation::if_missing, error);
    if (error)
      fail("cannot make the sweep folder '{}': {}; choose another with --out", folder_.string(),
           error.message());
    if (is_resumed && !options_.resume)
      fail(
          "'{}' already holds a sweep, which is never overwritten; choose another --out, or go on with it by "
          "--resume",
          folder_.string());
    take_over(is_there(sweep_file(folder_)) ? read_stored(sweep_file(folder_)) : Json());
  }

  /// Finished runs are not opened again, so one of them stands for all.
  void check_same_data(const Json::List& earlier) const {
    const auto finished =
        std::ranges::find_if(earlier, [](const Json& run) { return run.contains("data_checksum"); });
    if (finished == earlier.end()) return;
    const Dataset data = prepare_point((*finished)["values"]).data;
    if (checksum_of(data) != (*finished)["data_checksum"].integer())
      fail("the samples of '{}' are not those that it began with", data.source);
  }

  /// A point keeps its folder and its result, wherever it now is in the grids. New points get new folders.
  void take_over(const Json& earlier) {
    std::map<std::string, Json> known;
    bool ends_otherwise = false;
    if (!earlier.is_null()) {
      try {
        ends_otherwise = check_same_run(earlier["config"], config_.values());
        check_same_data(earlier["runs"].list());
      } catch (const Error& error) {
        throw refusal_to_resume(folder_, error);
      }
      for (const char* part : {"runs", "dropped_runs"}) {
        for (const Json& run : earlier[part].list()) known[to_string(run["values"])] = run;
      }
    }
    std::size_t numbered = known.size();
    for (Json& run : runs_) {
      const auto found = known.extract(to_string(run["values"]));
      if (found) run = found.mapped();
      if (!found) run.slot("run") = text("run-{:03}", ++numbered);
      if (ends_otherwise) run.slot("status") = "waiting";
    }
    for (auto& [values, run] : known) {
      if (ends_otherwise) run.slot("status") = "waiting";
      dropped_.push_back(run);
    }
  }

  /// Returns false if it was interrupted.
  bool train_point(std::size_t index) {
    Json& run = runs_[index];
    run = Json::Object{{"run", run["run"]}, {"values", run["values"]}, {"status", "waiting"}};
    const std::string title =
        text("{} ({}/{}) {}", run["run"].string(), index + 1, runs_.size(), describe_point(run["values"]));
    TrainOptions options = options_.train;
    if (options.log_level == LogLevel::info) options.log_level = LogLevel::warn;
    try {
      Experiment experiment = prepare_point(run["values"]);
      const Json summary =
          train(experiment, RunFolder::resume(folder_ / fs::path(run["run"].string()).filename()), options);
      if (summary["status"].string() == "interrupted") return false;
      const Json::Object metrics = brief_part(experiment, summary["validation"]);
      run.slot("status") = "finished";
      run.slot("validation") = metrics;
      run.slot("data_checksum") = checksum_of(experiment.data);
      log_->write(LogLevel::info, text("{}: {}", title, metrics_text(metrics)));
    } catch (const std::exception& error) {
      run.slot("status") = "failed";
      run.slot("error") = error.what();
      log_->write(LogLevel::warn, text("{} failed: {}", title, error.what()));
    }
    return true;
  }

  Json save(const char* status) const {
    const Json::List ranking = rank(runs_, monitor_);
    Json result = Json::Object{{"format_version", run_format_version},
                               {"status", status},
                               {"monitor", monitor_},
                               {"best_run", ranking[0]["best_run"]},
                               {"ranking", ranking},
                               {"runs", runs_},
                               {"dropped_runs", dropped_},
                               {"config", config_.values()}};
    write_json(sweep_file(folder_), result);
    return result;
  }

  Json conclude(const char* status) const {
    Json result = save(status);
    std::string table;
    for (const TextRow& row : ranking_rows(result, false)) table += csv_line(row);
    data::write_text(folder_ / "sweep.csv", table);
    data::write_text(folder_ / "report.html", sweep_page(folder_));
    return result;
  }

  const Config& config_;
  fs::path folder_;
  const SweepOptions& options_;
  const Registry& registry_;
  /// A point that sets `threads` must not pass them on.
  int threads_ = get_num_threads();
  std::string monitor_;
  Json::List runs_;
  /// Those of points that an earlier grid had.
  Json::List dropped_;
  std::shared_ptr<const void> lock_;
  std::optional<Log> log_;
};

}  // namespace

Json sweep(const Config& config, const fs::path& folder, const SweepOptions& options,
           const Registry& registry) {
  return Sweep(config, folder, options, registry).run();
}

}  // namespace reel::experiment
