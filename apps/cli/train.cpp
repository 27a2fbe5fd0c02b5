// The commands that start from a config, or make one.

#include <tbb/global_control.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "commands.hpp"
#include "ranks.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/experiment/starter_config.hpp"
#include "reel/experiment/sweep.hpp"
#include "signals.hpp"

namespace reel::cli {
namespace {

namespace fs = std::filesystem;
using experiment::Json;
using experiment::RunFolder;

/// oneTBB caps its threads at the number of cores, unless the program lifts the cap.
tbb::global_control allow_any_threads() {
  return {tbb::global_control::max_allowed_parallelism, experiment::max_threads};
}

experiment::Config read_config(const TrainArguments& arguments) {
  auto config = experiment::Config::read(arguments.config);
  for (const std::string& assignment : arguments.assignments) config.set(assignment);
  return config;
}

std::string name_of(const TrainArguments& arguments) { return fs::path(arguments.config).stem().string(); }

RunFolder claim_folder(const TrainArguments& arguments) {
  if (arguments.resume)
    return RunFolder::resume(arguments.out.value_or(experiment::latest_folder("runs", name_of(arguments))));
  return arguments.out ? RunFolder::create(*arguments.out)
                       : RunFolder::create_under("runs", name_of(arguments));
}

experiment::TrainOptions train_options(const TrainArguments& arguments) {
  const auto level = std::ranges::find(log_levels, arguments.log_level) - log_levels.begin();
  // The log shows findings as warnings; where it hides those, they were still asked for.
  const auto show_finding = [is_hidden = static_cast<experiment::LogLevel>(level) >
                                         experiment::LogLevel::warn](const inspect::Finding& finding) {
    if (is_hidden) std::cerr << to_string(finding) << '\n';
  };
  std::optional<inspect::CheckOptions> check;
  if (arguments.check.is_on) check = {.off = arguments.check.off, .on_finding = show_finding};
  return {.log_level = static_cast<experiment::LogLevel>(level),
          .profile = arguments.profile,
          .check = std::move(check),
          .should_interrupt = is_asked_to_stop};
}

void throw_if_interrupted(const Json& result, const fs::path& folder) {
  if (result["status"].string() != "interrupted") return;
  throw Error("interrupted and saved; to go on, repeat the command with --out " + folder.string() +
              " --resume");
}

std::string train_this_rank(const TrainArguments& arguments) {
  distributed::meet("reel train", {{"--dry-run", arguments.dry_run ? "given" : "absent"}});
  std::optional<experiment::Experiment> prepared;
  if (!succeeds_on_every_rank(
          [&] { prepared.emplace(blame_input([&] { return prepare(read_config(arguments)); })); }))
    return "";
  if (arguments.dry_run) {
    if (!is_first_rank()) return "";
    tell(prepared->data.notes);
    tell(prepared->warnings, "warning: ");
    return dry_run(std::move(*prepared));
  }
  catch_stop_signals();
  // The folder comes last, so that bad input leaves none behind.
  fs::path folder;
  const auto make_folder = [&] {
    RunFolder claimed = blame_input([&] { return claim_folder(arguments); });
    folder = claimed.path();
    return claimed;
  };
  Json::Object result = blame_input<experiment::ConfigError>([&] {
                          return blame_input<experiment::ResumeError>([&] {
                            return train_data_parallel(*prepared, make_folder, train_options(arguments));
                          });
                        }).object();
  if (!is_first_rank()) return "";
  throw_if_interrupted(result, folder);
  result.insert(result.begin(), {"run", folder.string()});
  return to_pretty_string(Json(result)) + "\n";
}

}  // namespace

std::string train(const TrainArguments& arguments) {
  const tbb::global_control allowance = allow_any_threads();
  return run_as_rank([&] { return train_this_rank(arguments); });
}

std::string sweep(const TrainArguments& arguments) {
  if (!runs_alone("a sweep runs in one process; start it without mpirun, or give each point its own mpirun "
                  "reel train --set"))
    return "";
  const tbb::global_control allowance = allow_any_threads();
  const experiment::Config config = blame_input([&] { return read_config(arguments); });
  const auto usual_folder = arguments.resume ? experiment::latest_folder : experiment::unused_folder;
  const fs::path folder = arguments.out.value_or(usual_folder("runs", name_of(arguments) + "-sweep"));
  catch_stop_signals();
  const Json result = blame_input<experiment::ConfigError>([&] {
    return blame_input<experiment::ResumeError>(
        [&] { return experiment::sweep(config, folder, {arguments.resume, train_options(arguments)}); });
  });
  throw_if_interrupted(result, folder);
  if (result["best_run"].is_null())
    throw Error("every run of the sweep failed; see " + (folder / "sweep.log").string());
  return ranking_text(result);
}

std::string init(const InitArguments& arguments) {
  const experiment::StarterConfig starter = blame_input(
      [&] { return experiment::starter_config(arguments.data, {arguments.target, arguments.assignments}); });
  tell(starter.notes);
  return to_pretty_string(starter.config) + "\n";
}

std::string config_schema() {
  return to_pretty_string(to_json_schema(experiment::Registry::built_in().config_schema())) + "\n";
}

}  // namespace reel::cli
