#include "csv/table_split.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

std::vector<double> values_at(const CsvFile& file, const Column& column, std::span<const std::int64_t> rows) {
  std::vector<double> values;
  for (const std::int64_t row : rows) {
    if (std::isnan(values.emplace_back(column.values[row])))
      fail("{}: the cell is missing, and data.split needs it; fill it in",
           file.table.place(row, column.position));
  }
  return values;
}

/// The latest rows. Those of one moment stay together.
std::vector<bool> by_time(const Section& split, const std::vector<double>& times, std::int64_t wanted) {
  std::vector<double> sorted = times;
  std::ranges::sort(sorted);
  if (sorted.front() == sorted.back()) split.refuse("time", "is the same in every row; name another column");
  const double first_held =
      std::max(*(sorted.end() - wanted), *std::ranges::upper_bound(sorted, sorted.front()));
  std::vector<bool> held(times.size());
  for (std::size_t i = 0; i < times.size(); ++i) held[i] = times[i] >= first_held;
  return held;
}

struct Group {
  std::size_t number;
  std::int64_t size;
};

std::vector<Group> shuffled_groups(const std::vector<double>& members, std::size_t count,
                                   Generator& generator) {
  std::vector<std::int64_t> sizes(count);
  for (const double group : members) ++sizes[static_cast<std::size_t>(group)];
  std::vector<Group> groups;
  for (const std::int64_t number : shuffled(std::ssize(sizes), generator)) {
    if (sizes[number] > 0) groups.push_back({static_cast<std::size_t>(number), sizes[number]});
  }
  return groups;
}

/// Each group that brings the held-out rows nearer to their number, and at least one.
std::vector<Group> fill_up(const std::vector<Group>& groups, std::int64_t wanted) {
  std::vector<Group> taken;
  for (const Group& group : groups) {
    if (group.size >= 2 * wanted || taken.size() + 1 == groups.size()) continue;
    taken.push_back(group);
    wanted -= group.size;
  }
  if (taken.empty()) taken.push_back(std::ranges::min(groups, {}, &Group::size));
  return taken;
}

/// Each group goes to the fold that is smallest so far.
std::vector<Group> deal(const std::vector<Group>& groups, std::int64_t folds, std::int64_t fold) {
  std::vector<std::int64_t> sizes(folds);
  std::vector<Group> taken;
  for (const Group& group : groups) {
    const auto smallest = std::ranges::min_element(sizes);
    *smallest += group.size;
    if (smallest - sizes.begin() == fold) taken.push_back(group);
  }
  return taken;
}

}  // namespace

Option split_option() {
  return {"split", schema::object({{"time", schema::string()},
                                   {"group", schema::string()},
                                   {"folds", schema::integer({.min = 2, .max = 1000})},
                                   {"fold", schema::count(0)}})};
}

std::optional<std::string> split_column(const Section& options) {
  if (options["split"].is_null()) return {};
  const Section split = options.section("split");
  const bool has_folds = !split["folds"].is_null();
  if (!split["time"].is_null() && (has_folds || !split["group"].is_null()))
    split.refuse("time", "goes with neither group nor folds; keep one way to split");
  if (!has_folds && !split["fold"].is_null()) split.refuse("fold", "needs folds, their number, beside it");
  if (has_folds && split.value_or("fold", 0).integer() >= split["folds"].integer())
    split.refuse("fold", text("is {}, but the {} folds count from 0", split["fold"], split["folds"]));
  const Json& name = split[split["time"].is_null() ? "group" : "time"];
  return name.is_null() ? std::nullopt : std::optional(name.string());
}

std::vector<bool> split_table(const Section& options, CsvFile& file, const Column* by,
                              std::span<const std::int64_t> rows, std::span<const std::int64_t> labels,
                              Generator& generator) {
  const std::int64_t count = std::ssize(rows);
  if (options["split"].is_null())
    return hold_out(count, held_out_count(options, count, !options["test_path"].is_null()), labels,
                    generator);
  const Section split = options.section("split");
  const std::int64_t folds = split["folds"].is_null() ? 0 : split["folds"].integer();
  if (folds > 0 && !options["validation_fraction"].is_null())
    file.warnings.emplace_back("data.validation_fraction has no effect, since data.split has folds");
  if (folds > count) split.refuse("folds", text("is {}, but there are only {} rows", folds, count));
  const std::int64_t wanted = folds > 0 ? 0 : held_out_count(options, count, false);
  if (folds == 0 && (wanted == 0 || !by)) return hold_out(count, wanted, labels, generator);
  if (!by) return hold_out_fold(count, folds, split["fold"].integer(), labels, generator);

  const std::vector<double> values = values_at(file, *by, rows);
  if (!split["time"].is_null()) {
    if (by->kind == ColumnKind::category)
      split.refuse("time", text("the column {} holds neither dates nor numbers", excerpt(by->name)));
    return by_time(split, values, wanted);
  }
  const std::vector<Group> groups = shuffled_groups(values, by->categories.size(), generator);
  if (std::ssize(groups) < std::max<std::int64_t>(folds, 2)) {
    split.refuse("group", text("the column {} has only {}, too few to split by", excerpt(by->name),
                               counted(std::ssize(groups), "group")));
  }
  std::vector<bool> is_taken(by->categories.size());
  for (const Group& group :
       folds > 0 ? deal(groups, folds, split["fold"].integer()) : fill_up(groups, wanted))
    is_taken[group.number] = true;
  std::vector<bool> held(count);
  for (std::int64_t i = 0; i < count; ++i) held[i] = is_taken[static_cast<std::size_t>(values[i])];
  return held;
}

}  // namespace reel::experiment
