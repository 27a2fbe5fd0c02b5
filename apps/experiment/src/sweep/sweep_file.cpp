#include "sweep/sweep_file.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "config/json_file.hpp"
#include "config/wording.hpp"
#include "metrics/names.hpp"
#include "reel/core/fail.hpp"
#include "reel/experiment/sweep.hpp"

namespace reel::experiment {
namespace {

double number_or_nan(const Json& value) { return value.is_null() ? NAN : value.number(); }

/// Lower is better, and what is not known is worst.
double cost_of(const Json& value, const std::string& monitor) {
  const double number = number_or_nan(value);
  return std::isnan(number) ? HUGE_VAL : is_better_higher(monitor) ? -number : number;
}

Json without_repeats(const Json& values) {
  Json::Object kept = values.object();
  std::erase_if(kept, [](const Json::Member& value) {
    return value.key == "seed" || value.key == "data.seed" || value.key == "data.split.fold";
  });
  return kept;
}

/// The mean and the sample's deviation.
Json moments(const Json::List& runs, const std::string& metric) {
  const auto count = static_cast<double>(runs.size());
  double mean = 0;
  for (const Json& run : runs) mean += number_or_nan(run["validation"][metric]) / count;
  double squares = 0;
  for (const Json& run : runs) squares += std::pow(number_or_nan(run["validation"][metric]) - mean, 2);
  return Json::Object{{"mean", mean}, {"std", count > 1 ? Json(std::sqrt(squares / (count - 1))) : Json()}};
}

Json summarise(const Json::List& runs, const std::string& monitor) {
  Json::List finished = runs;
  std::erase_if(finished, [](const Json& run) { return run["status"].string() != "finished"; });
  const auto has_failed = [](const Json& run) { return run["status"].string() == "failed"; };
  Json point = Json::Object{{"values", without_repeats(runs[0]["values"])},
                            {"runs", finished.size()},
                            {"failed", std::ranges::count_if(runs, has_failed)},
                            {"validation", Json::Object()}};
  if (finished.empty()) return point;
  for (const Json::Member& metric : finished[0]["validation"].object())
    point.slot("validation").slot(metric.key) = moments(finished, metric.key);
  const auto cost = [&](const Json& run) { return cost_of(run["validation"][monitor], monitor); };
  point.slot("best_run") = (*std::ranges::min_element(finished, {}, cost))["run"];
  return point;
}

std::string value_text(const Json& value) {
  return value.kind() == Json::Kind::string ? value.string() : to_string(value);
}

/// In the order in which they first come.
std::vector<std::string> keys_under(const Json::List& points, const char* part,
                                    std::vector<std::string> keys) {
  for (const Json& point : points) {
    for (const Json::Member& member : point[part].object()) {
      if (std::ranges::count(keys, member.key) == 0) keys.push_back(member.key);
    }
  }
  return keys;
}

}  // namespace

std::filesystem::path sweep_file(const std::filesystem::path& folder) { return folder / "sweep.json"; }

std::filesystem::path best_run_of(const std::filesystem::path& folder) {
  const Json best = read_stored(sweep_file(folder))["best_run"];
  if (best.is_null()) fail("no run of the sweep '{}' has finished; see its sweep.log", folder.string());
  return folder / std::filesystem::path(best.string()).filename();
}

Json::List rank(const Json::List& runs, const std::string& monitor) {
  std::vector<Json::List> groups;
  std::map<std::string, std::size_t> places;
  for (const Json& run : runs) {
    const auto [place, is_new] = places.emplace(to_string(without_repeats(run["values"])), groups.size());
    if (is_new) groups.emplace_back();
    groups[place->second].push_back(run);
  }
  // A point whose runs all finished comes first, since the other's mean leaves its worst out.
  std::multimap<std::tuple<bool, bool, double>, Json> ordered;
  for (const Json::List& group : groups) {
    const Json point = summarise(group, monitor);
    const Json& metric = point["validation"][monitor];
    ordered.emplace(std::tuple(metric.is_null(), point["failed"].integer() > 0,
                               cost_of(metric.is_null() ? metric : metric["mean"], monitor)),
                    point);
  }
  Json::List ranking;
  for (auto& [order, point] : ordered) ranking.push_back(std::move(point));
  return ranking;
}

std::vector<TextRow> ranking_rows(const Json& sweep, bool is_for_people) {
  const Json::List& points = sweep["ranking"].list();
  const std::vector<std::string> keys = keys_under(points, "values", {});
  const std::vector<std::string> metrics = keys_under(points, "validation", {sweep["monitor"].string()});
  std::vector<TextRow> rows{{"rank"}};
  rows[0].insert(rows[0].end(), keys.begin(), keys.end());
  for (const std::string& metric : metrics) {
    rows[0].push_back(is_for_people ? metric : metric + "_mean");
    if (!is_for_people) rows[0].push_back(metric + "_std");
  }
  rows[0].insert(rows[0].end(), {"runs", "failed", "best_run"});
  for (const Json& point : points) {
    TextRow row{point["runs"].integer() > 0 ? std::to_string(rows.size()) : ""};
    for (const std::string& key : keys)
      row.push_back(point["values"].contains(key) ? value_text(point["values"][key]) : "");
    for (const std::string& metric : metrics) {
      const Json& known = point["validation"][metric];
      const auto figure = [&](const char* name, int digits) {
        const double value = known.is_null() ? NAN : number_or_nan(known[name]);
        return std::isnan(value) ? "" : is_for_people ? figure_text(value, digits) : to_string(Json(value));
      };
      const std::string spread = figure("std", 2);
      row.push_back(figure("mean", 4) + (is_for_people && !spread.empty() ? " ± " + spread : ""));
      if (!is_for_people) row.push_back(spread);
    }
    row.insert(row.end(), {to_string(point["runs"]), to_string(point["failed"]),
                           point["best_run"].is_null() ? "" : point["best_run"].string()});
    rows.push_back(std::move(row));
  }
  return rows;
}

std::string describe_point(const Json& values) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : values.object()) parts.push_back(key + "=" + value_text(value));
  return join(parts, " ");
}

std::string ranking_text(const Json& result) { return aligned(ranking_rows(result, true)); }

}  // namespace reel::experiment
