#include <algorithm>

#include "config/differences.hpp"
#include "config/json_file.hpp"
#include "metrics/names.hpp"
#include "reel/core/fail.hpp"
#include "reel/experiment/report.hpp"
#include "report/parts.hpp"
#include "sweep/sweep_file.hpp"

namespace reel::experiment {
namespace {

Html results(const std::vector<RunFiles>& runs) {
  std::vector<TextRow> rows{{"run", "status", "steps", "parameters"}};
  for (const RunFiles& run : runs) {
    const Json& summary = run.summary;
    rows.push_back({run.name + (summary.contains("quantization") ? " (int8)" : ""),
                    summary.contains("status") ? summary["status"].string() : "not finished",
                    cell_text(summary["steps"]), cell_text(summary["parameters"])});
  }
  for (const char* split : {"validation", "test"}) {
    for (const std::string& metric : metric_names()) {
      const auto value = [&](const RunFiles& run) {
        return run.summary.contains(split) ? run.summary[split][metric] : Json();
      };
      if (std::ranges::all_of(runs, &Json::is_null, value)) continue;
      rows[0].push_back(text("{} {}", split, title_of(metric)));
      for (std::size_t i = 0; i < runs.size(); ++i) rows[i + 1].push_back(cell_text(value(runs[i])));
    }
  }
  return table(rows);
}

Html config_differences(const std::vector<RunFiles>& runs) {
  Json::List configs;
  std::vector<TextRow> rows{{"key"}};
  for (const RunFiles& run : runs) {
    configs.push_back(run.config);
    rows[0].push_back(run.name);
  }
  for (const auto& [path, values] : differences(configs)) {
    rows.push_back({path});
    for (const Json& value : values) rows.back().push_back(value.is_null() ? "–" : to_string(value));
  }
  return rows.size() > 1 ? table(rows) : element("p", "The configs are the same.");
}

Html curves(const std::vector<RunFiles>& runs) {
  const auto chart = [&](const std::string& title, const char* split, const std::string& key,
                         bool may_be_logarithmic) {
    std::vector<Series> lines;
    lines.reserve(runs.size());
    for (const RunFiles& run : runs) lines.push_back({run.name, curve(run, split, key), lines.size()});
    return line_chart(title, lines, may_be_logarithmic);
  };
  Html charts = chart("train loss", "train", "loss", true);
  for (const std::string& metric : metric_names())
    charts += chart("validation " + title_of(metric), "validation", metric, !is_better_higher(metric));
  return side_by_side(charts + chart("learning rate", "train", "lr", false) +
                      chart("loss scale", "train", "scale", true));
}

}  // namespace

std::string comparison_page(const std::vector<RunFiles>& runs) {
  return page(text("{} runs compared", runs.size()),
              section("Results", results(runs)) +
                  section("How the configs differ", config_differences(runs)) +
                  section("Curves", curves(runs)));
}

std::string sweep_page(const std::filesystem::path& folder) {
  constexpr std::size_t most_curves = 10;
  const Json sweep = read_stored(sweep_file(folder));
  std::vector<RunFiles> best;
  for (const Json& point : sweep["ranking"].list()) {
    if (point["best_run"].is_null() || best.size() == most_curves) continue;
    const std::filesystem::path run = folder / std::filesystem::path(point["best_run"].string()).filename();
    if (!is_there(run)) continue;
    best.push_back(RunFiles::read(RunFolder::open_any(run)));
    best.back().name += " " + describe_point(point["values"]);
  }
  std::vector<TextRow> runs{{"run", "values", "status", sweep["monitor"].string(), "error"}};
  for (const Json& run : sweep["runs"].list()) {
    runs.push_back({run["run"].string(), describe_point(run["values"]), run["status"].string(),
                    run.contains("validation") ? cell_text(run["validation"][sweep["monitor"].string()]) : "",
                    run.contains("error") ? run["error"].string() : ""});
  }
  const Html method = element(
      "p", text("Ranked by the validation {}: its mean ± its standard deviation over seeds and folds.",
                title_of(sweep["monitor"].string())));
  return page(
      weakly_canonical(absolute(folder)).filename().string(),
      element("p", text("A sweep of {} runs. Status: {}.", runs.size() - 1, sweep["status"].string())) +
          section("Ranking", table(ranking_rows(sweep, true)) + method) +
          section("Curves of the best run of each leading point", curves(best)) +
          section("Runs", table(runs)) + config_section(sweep["config"]));
}

std::string report(const std::vector<std::filesystem::path>& runs) {
  if (runs.empty()) fail("a report needs a run; name its folder");
  if (runs.size() == 1 && is_there(sweep_file(runs[0]))) return sweep_page(runs[0]);
  std::vector<RunFiles> files;
  for (const std::filesystem::path& run : runs) {
    files.push_back(
        RunFiles::read(is_there(sweep_file(run)) ? RunFolder::open(run) : RunFolder::open_any(run)));
    if (runs.size() > 1) files.back().name = run.string();
  }
  return files.size() == 1 ? run_page(files[0]) : comparison_page(files);
}

}  // namespace reel::experiment
