#include "csv/row.hpp"

#include <cmath>

#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// Tries the training file's habit first, and then the other.
std::optional<double> read_text(std::string_view cell, const Feature& feature, const Habits& habits) {
  if (feature.kind == ColumnKind::date) {
    if (const auto days = habits.date_order ? data::parse_date(cell, *habits.date_order) : std::nullopt)
      return days;
    const auto day_first = data::parse_date(cell, data::DateOrder::day_first);
    const auto month_first = data::parse_date(cell, data::DateOrder::month_first);
    if (day_first && month_first && day_first != month_first) return {};
    return day_first ? day_first : month_first;
  }
  const char usual = habits.decimal.value_or('.');
  for (const char decimal : {usual, usual == '.' ? ',' : '.'}) {
    const auto number = data::parse_number(cell, decimal);
    if (number && (number->unit.empty() || number->unit == feature.unit)) return number->value;
  }
  return {};
}

Column column_of(const Cell& cell, const Feature& feature, const MissingCells& missing,
                 const Habits& habits) {
  Column column{.name = feature.name, .kind = feature.kind, .values = {NAN}};
  const double* number = std::get_if<double>(&cell.value);
  const std::string written =
      number ? text("{}", *number) : std::string(data::trim(std::get<std::string>(cell.value)));
  if (number ? std::isnan(*number) : missing.has(written)) return column;
  if (feature.kind == ColumnKind::category) {
    const char decimal = number ? '.' : habits.decimal.value_or('.');
    column.categories = {data::parse_number(written, decimal) ? category_key(written, decimal) : written};
    column.values = {0};
    return column;
  }
  if (MissingCells::means_none(written)) return column;
  const bool is_date = feature.kind == ColumnKind::date;
  const std::optional<double> value = number && !is_date ? *number : read_text(written, feature, habits);
  if (!value || !std::isfinite(*value)) {
    fail("the row has {} for {}; give {}, or \"\" if it is missing", excerpt(written), excerpt(feature.name),
         is_date ? "a date such as \"2024-01-31\"" : "a finite number");
  }
  if (is_date || !missing.has(*value)) column.values = {*value};
  return column;
}

}  // namespace

std::vector<Column> columns_of(const Row& row, const TableEncoding& encoding, const Json& reading) {
  const MissingCells missing(reading);
  const Habits habits = Habits::from_json(reading);
  std::vector<std::string> names;
  for (const auto& [name, cell] : row) names.push_back(name);
  const NameFinder finder = column_finder(names);
  std::vector<Column> columns;
  for (const Feature& feature : encoding.features()) {
    const std::optional<std::size_t> place = finder.find(feature.name);
    if (!place) {
      fail("the row has no {}, which the model takes; it has: {}. For a missing value, give \"\"",
           excerpt(feature.name), list_names(names));
    }
    columns.push_back(column_of(row.at(names[*place]), feature, missing, habits));
  }
  return columns;
}

}  // namespace reel::experiment
