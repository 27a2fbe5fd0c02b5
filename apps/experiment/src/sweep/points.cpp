#include "sweep/points.hpp"

#include <algorithm>
#include <set>

#include "config/conform.hpp"
#include "config/json_lists.hpp"
#include "config/json_path.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t most_points = 10'000;

void check_count(std::size_t points) {
  if (points > most_points)
    throw ConfigError("sweep", text("has more than the limit of {} points; list fewer values", most_points));
}

Json::List points_of(const Json& grid) {
  Json::List points(1, Json::Object());
  for (const auto& [key, values] : grid.object()) {
    if (is_within(key, "sweep")) throw ConfigError("sweep", "cannot change itself");
    check_count(points.size() * values.list().size());
    Json::List longer;
    for (const Json& point : points) {
      for (const Json& value : values.list()) longer.emplace_back(point).slot(key) = value;
    }
    points = std::move(longer);
  }
  return points;
}

}  // namespace

Json::List sweep_points(const Config& config, const Registry& registry) {
  const Json& given = config.values()["sweep"];
  if (given.is_null())
    throw ConfigError(
        "sweep", R"(is missing; give a grid, such as {"optimizer.lr": [0.001, 0.01], "seed": [0, 1, 2]})");
  const Schema schema = registry.config_schema();
  const Schema& of_grids = std::ranges::find(schema.options, std::string("sweep"), &Option::name)->schema;
  Json::List points;
  std::set<std::string> seen;
  for (const Json& grid : items_of(conform_part("sweep", given, of_grids))) {
    for (Json& point : points_of(grid)) {
      if (seen.insert(to_string(point)).second) points.push_back(std::move(point));
    }
    check_count(points.size());
  }
  // A misspelt key fails every point, and is better told once.
  std::exception_ptr first_fault;
  for (const Json& point : points) {
    try {
      conform(config_at(config, point), schema);
      return points;
    } catch (const ConfigError&) {
      if (!first_fault) first_fault = std::current_exception();
    }
  }
  std::rethrow_exception(first_fault);
}

Config config_at(const Config& config, const Json& point) {
  Config changed = config;
  for (const Json::Member& value : point.object())
    blame(child_path("sweep", value.key),
          [&] { changed.set(value.key, value.value, config.folder_of("sweep")); });
  changed.set("sweep", Json());
  return changed;
}

}  // namespace reel::experiment
