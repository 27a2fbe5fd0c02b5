#include "csv/features.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "csv/categories.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t most_categories = 100'000;

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, word) > 0;
}

bool is_named_like_id(const Column& column) {
  const std::string key = column_key(column.name);
  const std::string_view name = column.name;
  const bool is_camel_case = name.size() > 2 && (name.ends_with("Id") || name.ends_with("ID")) &&
                             name[name.size() - 3] >= 'a' && name[name.size() - 3] <= 'z';
  return is_camel_case || key.ends_with(" id") || key.starts_with("id ") ||
         is_among(key,
                  {"id", "idx", "index", "key", "row", "rowid", "rownames", "unnamed: 0", "#", "no.", "nr"});
}

/// A first column that counts the rows, unless it is named like an axis.
bool is_row_number(const Column& column) {
  const auto skips = [](double a, double b) { return b != a + 1; };
  return column.position == 0 && column.values.size() > 5 &&
         std::ranges::adjacent_find(column.values, skips) == column.values.end() &&
         !is_among(column_key(column.name),
                   {"x", "t", "time", "step", "hour", "day", "week", "month", "year", "age"});
}

bool is_whole(const Column& column) {
  return std::ranges::all_of(column.values,
                             [](double value) { return !(std::abs(value - std::trunc(value)) > 0); });
}

/// So many that most rows have a value of their own.
bool is_nearly_unique(std::size_t different, std::int64_t rows) {
  const auto count = static_cast<std::int64_t>(different);
  return (count > 20 && 2 * count > rows) || (count > 5 && count == rows);
}

FeatureChoice left_out(const std::string& reason) { return {std::nullopt, reason}; }

/// The year, the week and the day, each where the dates go round twice and do not all stand at one place.
std::vector<double> cycles_of(const Column& column, std::span<const std::int64_t> rows,
                              const Statistics& seen) {
  constexpr double year = 365.2425;
  const auto differs_by = [&](double period) {
    return std::ranges::any_of(rows, [&](std::int64_t row) {
      return std::abs(std::remainder(column.values[row] - seen.min, period)) > 0.01 * period;
    });
  };
  std::vector<double> cycles;
  for (const double period : {year, 7.0, 1.0}) {
    const bool is_time_alone = period == 1 && seen.min >= 0 && seen.max <= 1;
    if ((seen.max - seen.min >= 2 * period || is_time_alone) && differs_by(period)) cycles.push_back(period);
  }
  return cycles;
}

FeatureChoice choose_categories(const Column& column, std::span<const std::int64_t> rows, std::int64_t filled,
                                const FeatureOptions& options) {
  std::vector<bool> occurs(column.categories.size());
  for (const std::int64_t row : rows) {
    if (!std::isnan(column.values[row])) occurs[static_cast<std::size_t>(column.values[row])] = true;
  }
  Feature feature{column.name, ColumnKind::category};
  for (std::size_t i = 0; i < occurs.size(); ++i) {
    if (occurs[i]) feature.categories.push_back(column.categories[i]);
  }
  const std::size_t count = feature.categories.size();
  if (count > most_categories && options.is_demanded) {
    fail("the column {} has {} categories, more than the limit of {}; list it in data.ignore",
         excerpt(column.name), count, most_categories);
  }
  if (!options.is_demanded && is_nearly_unique(count, filled))
    return left_out(column.is_wordy ? "free text" : "an id");
  if (!options.is_demanded && count > most_usual_categories)
    return left_out(text("more than {} categories", most_usual_categories));
  constexpr std::size_t most_listed = 8;
  const std::string verdict = text("{} {}{}", count, count == 1 ? "category" : "categories",
                                   count <= most_listed ? " (" + list_names(feature.categories) + ")" : "");
  return {feature, verdict};
}

}  // namespace

Statistics statistics_of(const Column& column, std::span<const std::int64_t> rows) {
  // Sums are of the distance from one of the values, so a mean that dwarfs the spread does not cancel it.
  const auto first =
      std::ranges::find_if(rows, [&](std::int64_t row) { return !std::isnan(column.values[row]); });
  if (first == rows.end()) return {};
  const double origin = column.values[*first];
  double min = origin;
  double max = origin;
  double sum = 0;
  double squares = 0;
  std::int64_t count = 0;
  for (const std::int64_t row : rows) {
    const double value = column.values[row];
    if (std::isnan(value)) continue;
    min = std::min(min, value);
    max = std::max(max, value);
    sum += value - origin;
    squares += (value - origin) * (value - origin);
    ++count;
  }
  if (!std::isfinite(squares))
    fail("the column {} has numbers too large to square; mend them", excerpt(column.name));
  const double shift = sum / static_cast<double>(count);
  const double variance = squares / static_cast<double>(count) - shift * shift;
  return {count, min, max, origin + shift, variance > 0 ? std::sqrt(variance) : 1};
}

FeatureChoice choose_feature(Column& column, std::span<const std::int64_t> rows,
                             const FeatureOptions& options) {
  if (column.is_skipped) {
    return left_out(text("{}, with more than {} different values", column.is_wordy ? "free text" : "an id",
                         most_usual_categories));
  }
  const Statistics seen = statistics_of(column, rows);
  const std::int64_t missing = std::ssize(rows) - seen.count;
  if (seen.count == 0) return left_out("empty");
  // One value among blanks is a tick in a box.
  const bool is_tick = seen.min == seen.max && missing > 0 && column.kind != ColumnKind::date;
  if (is_tick && column.kind == ColumnKind::number && !options.is_demanded) numbers_to_categories(column);
  if (seen.min == seen.max && !is_tick && !options.is_demanded) return left_out("a constant");
  if (column.kind == ColumnKind::number && !options.is_demanded && !options.is_only_column) {
    if (is_row_number(column)) return left_out("an id, which counts the rows");
    if (is_named_like_id(column) && is_whole(column)) {
      const bool has_lost_digits = std::max(-seen.min, seen.max) >= 1e15;
      if (has_lost_digits || distinct_values(column, most_usual_categories).size() > most_usual_categories)
        return left_out("an id");
      numbers_to_categories(column);
    }
  }
  FeatureChoice choice;
  if (column.kind == ColumnKind::category) {
    choice = choose_categories(column, rows, seen.count, options);
  } else {
    const bool is_date = column.kind == ColumnKind::date;
    choice.feature = {column.name, column.kind, column.unit, seen.mean, seen.std};
    if (is_date) choice.feature->cycles = cycles_of(column, rows, seen);
    if (!is_date && !options.standardises)
      choice.feature = {column.name, column.kind, column.unit, 0, 1, seen.mean};
    choice.verdict = is_date ? "a date" : column.unit.empty() ? "a number" : "a number in " + column.unit;
  }
  if (choice.feature && missing > 0)
    choice.verdict += text(", missing in {}", counted(missing, "training row"));
  return choice;
}

}  // namespace reel::experiment
