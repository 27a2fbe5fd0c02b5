#include "reel/experiment/train.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>

#include "config/json_file.hpp"
#include "metrics/evaluate.hpp"
#include "model/weights.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"
#include "reel/inspect/profiler.hpp"
#include "report/pages.hpp"
#include "run/checking.hpp"
#include "run/divergence.hpp"
#include "run/introduction.hpp"
#include "run/progress.hpp"
#include "run/records.hpp"
#include "run/resume.hpp"
#include "run/saved_preprocessing.hpp"
#include "run/step.hpp"
#include "run/step_profile.hpp"
#include "run/team.hpp"
#include "run/training_batches.hpp"

namespace reel::experiment {
namespace {

class Trainer {
 public:
  Trainer(Experiment& experiment, TrainingState state, const RunFolder& folder, Log& log,
          const TrainOptions& options, Team* team)
      : experiment_(experiment),
        team_(team),
        options_(options),
        folder_(folder),
        log_(log),
        state_(std::move(state)),
        records_(folder, state_.records),
        progress_(plan_, log, state_.step, state_.seconds) {
    if (experiment.scaler.is_enabled()) scaling_.emplace(experiment, state_.scaled_steps);
    if (options.profile) profile_.emplace();
  }

  Json run() {
    TrainingBatches batches(experiment_, progress_.step(), team_ ? Share::of_this_rank() : Share());
    experiment_.model->train();
    // A run that is resumed for longer has yet to validate the step that was its last.
    for (validate_if_due(); !finished(); validate_if_due()) {
      if (options_.should_interrupt && options_.should_interrupt()) return interrupt();
      if (checkpoint_is_due()) checkpoint();
      if (team_ && !team_->begin_step()) return interrupt();
      lr_ = experiment_.optimizer->lr();
      {
        std::optional<inspect::Profiler> profiling;
        if (profile_) profiling.emplace(*profile_);
        step(batches.next());
      }
      if (options_.on_step) options_.on_step(progress_.step());
      is_told_to_finish_ = options_.should_finish && options_.should_finish();
      watch();
    }
    return finish();
  }

 private:
  bool is_out_of_patience() const {
    return plan_.early_stopping && state_.best.validations_without_gain() >= plan_.early_stopping->patience;
  }
  bool finished() const {
    return progress_.step() == plan_.steps || is_told_to_finish_ || is_out_of_patience();
  }
  bool is_due(std::int64_t every) const { return progress_.step() % every == 0; }

  bool loss_has_diverged() const {
    // A scaler has skipped the step of such a loss, and the final evaluation will vouch for the weights.
    const bool forgives_last = scaling_ && (experiment_.data.validation || experiment_.data.test);
    return losses_.non_finite_streak() >= (finished() && !forgives_last ? 1 : LossMonitor::patience);
  }

  void step(const std::vector<Samples>& batches) {
    losses_.add(
        take_step(experiment_, batches, scaling_ ? &*scaling_ : nullptr, team_ ? &team_->model() : nullptr));
    progress_.count_step(samples_in_step(plan_, progress_.step()));
  }

  void watch() {
    if (progress_.bar_is_due()) progress_.draw_bar(losses_.smoothed());
    const bool is_logged = is_due(plan_.log_every) || finished();
    const bool stalled = scaling_ && (is_logged || losses_.is_up_to_date()) && scaling_->has_stalled();
    if (is_logged || stalled || loss_has_diverged()) record_training();
    if (loss_has_diverged())
      diverge(text("the loss has not been finite since step {}", losses_.streak_start()));
    if (stalled) diverge("amp.max_consecutive_skips is reached");
  }

  Workers call_workers(const Samples& split) {
    if (!team_) return Workers::this_process;
    team_->begin_evaluation(split);
    return Workers::all_ranks;
  }

  Json validate() {
    const Samples& split = *experiment_.data.validation;
    return evaluate_briefly(experiment_, split, call_workers(split));
  }

  void validate_if_due() {
    if (!experiment_.data.validation || !is_due(plan_.eval_every) || is_validated() || finished()) return;
    const Json metrics = validate();
    record_validation(metrics);
    if (const Schedule& schedule = experiment_.schedule; schedule.each_validation) {
      schedule.each_validation->step(metrics[schedule.metric].number());
      if (team_) team_->step_schedule(metrics[schedule.metric].number());
    }
    if (finished() && losses_.has_mean()) record_training();
  }

  bool is_validated() const { return state_.validated_step == progress_.step(); }

  /// Left to the clock, saving takes at most a fiftieth of the time, and a kill loses at most five minutes.
  bool checkpoint_is_due() const {
    if (progress_.step() == state_.step) return false;
    if (plan_.checkpoint_every > 0) return is_due(plan_.checkpoint_every);
    const double unsaved = progress_.seconds() - state_.seconds;
    return unsaved > 50 * seconds_to_save_ && (is_due(plan_.steps_per_epoch) || unsaved > 300);
  }

  void checkpoint() {
    if (first_not_finite(*experiment_.model)) return;  // the last one is of more use
    state_.step = progress_.step();
    state_.seconds = progress_.seconds();
    state_.records = records_.size();
    if (scaling_) state_.scaled_steps = scaling_->steps();
    save_checkpoint(experiment_, state_, folder_.checkpoint());
    seconds_to_save_ = progress_.seconds() - state_.seconds;
  }

  void record(const char* split, Json::Object values) {
    values.insert(values.begin(),
                  {{"step", progress_.step()}, {"epoch", progress_.epoch()}, {"split", split}});
    const Json whole = std::move(values);
    records_.append(whole);
    if (options_.on_record) options_.on_record(whole);
  }

  void record_training() {
    const double loss = losses_.take_mean();
    Json::Object values{{"loss", loss}, {"lr", lr_}};
    if (scaling_) std::ranges::copy(scaling_->figures(), std::back_inserter(values));
    record("train", std::move(values));
    progress_.report(loss, lr_, scaling_ ? scaling_->figures_text() : "");
  }

  void record_evaluation(const char* split, const Json& metrics) {
    const Json::Object brief = brief_part(experiment_, metrics);
    record(split, brief);
    log_.write(LogLevel::info, text("{} at step {}: {}", split, progress_.step(), metrics_text(brief)));
  }

  void record_validation(const Json& metrics) {
    record_evaluation("validation", metrics);
    state_.validated_step = progress_.step();
    if (plan_.early_stopping) state_.best.observe(experiment_, metrics, progress_.step());
  }

  void restore_best_weights() {
    const bool stopped_early = is_out_of_patience();
    if (!is_validated()) record_validation(validate());
    const std::int64_t best_step = state_.best.step() > 0 ? state_.best.step() : progress_.step();
    if (best_step != progress_.step()) experiment_.model->load_state_dict(state_.best.weights());
    results_ = {{"best_step", best_step}, {"stopped_early", stopped_early}};
    log_.write(
        LogLevel::info,
        text("early stopping: {}keeping the weights of step {}, with the best validation {}",
             stopped_early ? text("stopped at step {}, ", progress_.step()) : "", best_step, plan_.monitor));
  }

  void score(const char* name, const Samples& split, bool is_recorded) {
    Examples examples(experiment_, split);
    const Json metrics = evaluate(experiment_, split, &examples, call_workers(split));
    if (!is_recorded) record_evaluation(name, metrics);
    if (!std::isfinite(metrics["loss"].number())) diverge(text("the {} loss is not finite", name));
    results_.push_back({name, metrics});
    examples_ = examples.to_json();
    examples_.insert(examples_.begin(), {{"format_version", run_format_version}, {"split", name}});
  }

  Json finish() {
    // The last update comes after the last loss, so no loss has vouched for it.
    if (const auto name = first_not_finite(*experiment_.model)) diverge(text("{} is not finite", *name));
    if (scaling_ && scaling_->has_skipped_all()) diverge("no step was ever taken");
    checkpoint();
    if (plan_.early_stopping) restore_best_weights();
    const Dataset& data = experiment_.data;
    if (data.validation) score("validation", *data.validation, is_validated());
    if (data.test) score("test", *data.test, false);

    save_preprocessing(experiment_, folder_);
    save_weights(experiment_, folder_.model());
    if (!examples_.empty()) write_json(folder_.examples(), examples_);
    if (const auto warning = scaling_ ? scaling_->warning() : std::nullopt)
      log_.write(LogLevel::warn, *warning);
    warn_if_nothing_learnt(experiment_.targets.task, results_, log_);
    return conclude("finished");
  }

  Json interrupt() {
    checkpoint();
    log_.write(LogLevel::info, text("interrupted; the checkpoint is of step {}", state_.step));
    return conclude("interrupted");
  }

  [[noreturn]] void diverge(const std::string& sign) {
    const std::string message = explain_divergence(sign, progress_.step(), experiment_.precision, losses_,
                                                   scaling_ ? &*scaling_ : nullptr);
    results_.clear();
    conclude("diverged");
    fail("{} (run folder: {})", message, folder_.path().string());
  }

  /// The summary is written last, so a folder that has one has everything.
  Json conclude(const std::string& status) {
    Json::Object summary{{"format_version", run_format_version},
                         {"reel_version", REEL_VERSION},
                         {"status", status},
                         {"device", to_string(experiment_.device)},
                         {"parameters", count_parameters(*experiment_.model)},
                         {"preprocessing", experiment_.preprocessing.format().to_json()},
                         {"steps", progress_.step()},
                         {"seconds", std::ceil(progress_.seconds() * 1000) / 1000}};
    if (scaling_) summary.push_back({"amp", scaling_->figures()});
    if (team_) summary.push_back({"distributed", team_->figures()});
    summary.insert(summary.end(), results_.begin(), results_.end());
    if (profile_) report_profile(*profile_, progress_.seconds() - earlier_seconds_, folder_, log_);
    RunFiles files = RunFiles::read(folder_);
    files.summary = summary;
    data::write_text(folder_.report(), run_page(files));
    if (status != "interrupted") write_json(folder_.summary(), summary);
    return summary;
  }

  Experiment& experiment_;
  /// Null for one process.
  Team* team_;
  const Plan& plan_ = experiment_.plan;
  const TrainOptions& options_;
  const RunFolder& folder_;
  Log& log_;
  /// Its counts are those of the last checkpoint.
  TrainingState state_;
  LossMonitor& losses_ = state_.losses;
  const double earlier_seconds_ = state_.seconds;
  Records records_;
  Progress progress_;
  std::optional<LossScaling> scaling_;
  std::optional<inspect::Profile> profile_;
  /// Of the latest step.
  double lr_ = 0;
  double seconds_to_save_ = 0;
  bool is_told_to_finish_ = false;
  Json::Object results_;
  Json::Object examples_;
};

}  // namespace

Json lead_training(Experiment& experiment, const RunFolder& folder, const TrainOptions& options, Team* team) {
  Start start = find_start(experiment, folder);
  if (start.finished) return *start.finished;
  reopen(folder);
  write_json(folder.config(), experiment.config);
  Log log(folder.log(), options);
  try {
    introduce(experiment, folder, log);
    if (team) introduce_ranks(experiment, log);
    if (team && start.state.step > 0) team->resume(start.state.step);
    if (start.state.step > 0) log.write(LogLevel::info, text("resuming after step {}", start.state.step));
    std::optional<inspect::Checker> checker;
    if (options.check) checker.emplace(check_options(experiment, *options.check, log));
    return Trainer(experiment, std::move(start.state), folder, log, options, team).run();
  } catch (const std::exception& error) {
    log.write_to_file(LogLevel::error, error.what());
    throw;
  }
}

Json train(Experiment& experiment, const RunFolder& folder, const TrainOptions& options) {
  return lead_training(experiment, folder, options, nullptr);
}

}  // namespace reel::experiment
