#include "report/parts.hpp"

#include <algorithm>
#include <cmath>

#include "config/json_file.hpp"
#include "run/records.hpp"

namespace reel::experiment {

RunFiles RunFiles::read(const RunFolder& folder) {
  const auto if_there = [](const std::filesystem::path& file) {
    return is_there(file) ? read_stored(file) : Json::Object();
  };
  return {.name = weakly_canonical(absolute(folder.path())).filename().string(),
          .config = if_there(folder.config()),
          .summary = if_there(folder.summary()),
          .examples = if_there(folder.examples()),
          .preprocessing = if_there(folder.preprocessing()),
          .records = read_records(folder)};
}

std::vector<Point> curve(const RunFiles& run, const char* split, const std::string& key) {
  std::vector<Point> points;
  for (const Json& record : run.records) {
    if (record["split"].string() == split && !record[key].is_null())
      points.push_back({record["step"].number(), record[key].number()});
  }
  return points;
}

std::vector<std::string> recorded_metrics(const RunFiles& run) {
  std::vector<std::string> names{"loss"};
  const auto is_validation = [](const Json& record) { return record["split"].string() == "validation"; };
  const auto first = std::ranges::find_if(run.records, is_validation);
  if (first == run.records.end()) return names;
  for (const auto& [key, value] : first->object()) {
    if (key != "step" && key != "epoch" && key != "split" && key != "loss") names.push_back(key);
  }
  return names;
}

std::string cell_text(const Json& value) {
  if (value.kind() == Json::Kind::string) return value.string();
  if (value.kind() == Json::Kind::real)
    return std::isfinite(value.number()) ? figure_text(value.number()) : "–";
  return value.is_null() ? "–" : to_string(value);
}

std::string title_of(const std::string& metric) {
  if (metric == "r2") return "R²";
  std::string title = metric;
  std::ranges::replace(title, '_', ' ');
  if (metric == "auc" || metric == "rmse" || metric == "mae" || metric == "f1") {
    for (char& letter : title) letter = letter >= 'a' ? letter - ('a' - 'A') : letter;
  }
  return title;
}

Html side_by_side(const Html& figures) {
  return figures.empty() ? figures : element("div", figures, {{"class", "tiles"}});
}

Html config_section(const Json& config) {
  return section("Config", element("pre", to_pretty_string(config)));
}

}  // namespace reel::experiment
