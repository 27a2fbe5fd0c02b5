#include "csv/columns.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "config/wording.hpp"
#include "csv/categories.hpp"
#include "csv/survey.hpp"
#include "parallel.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"

namespace reel::experiment {
namespace {

std::string explain_misfit(const Column& column, std::string_view cell, bool kind_is_given) {
  const std::string remedy =
      text("mend it, or list it in data.missing{}",
           kind_is_given ? "" : text(", or set data.columns.{} to category or ignore", column.name));
  if (column.kind == ColumnKind::date) {
    const bool is_day_first = column.date_order == data::DateOrder::day_first;
    if (!data::parse_date(cell, is_day_first ? data::DateOrder::month_first : data::DateOrder::day_first))
      return "is not a date; " + remedy;
    return text("does not have the {} first, as the column is read; mend it, or set data.date_order",
                is_day_first ? "day" : "month");
  }
  if (const auto number = data::parse_number(cell, column.decimal)) {
    if (!std::isfinite(number->value)) return "is not a finite number; " + remedy;
    return text("is not a {}; {}", column.unit.empty() ? "plain number" : "number in " + column.unit, remedy);
  }
  if (!data::parse_number(cell, column.decimal == '.' ? ',' : '.')) return "is not a number; " + remedy;
  return text(R"(does not have the column's decimal mark, "{}"; mend it, or set data.decimal)",
              column.decimal);
}

/// None for a cell that does not fit.
std::optional<double> value_of(std::string_view cell, const Column& column, const MissingCells& missing) {
  if (column.kind == ColumnKind::date) return data::parse_date(cell, column.date_order);
  const std::optional<data::WrittenNumber> number = data::parse_number(cell, column.decimal);
  if (!number) return {};
  if (missing.has(number->value)) return NAN;
  const bool fits = std::isfinite(number->value) && (number->unit.empty() || number->unit == column.unit);
  return fits ? std::optional(number->value) : std::nullopt;
}

}  // namespace

std::vector<Column> read_columns(CsvFile& file, const std::vector<ColumnRequest>& requests) {
  constexpr std::int64_t run_size = 8192;
  const std::int64_t runs = ceil_div(file.rows, run_size);
  std::vector<Column> columns = survey_columns(file, requests);
  std::vector<std::vector<Spellings>> spellings(columns.size());
  for_each_in_parallel(std::ssize(columns), [&](std::int64_t i) {
    if (columns[i].is_skipped) return;
    columns[i].values.resize(file.rows, NAN);
    if (columns[i].kind == ColumnKind::category) spellings[i].resize(runs);
  });

  for_each_in_parallel(runs, [&](std::int64_t run) {
    data::CsvRow split;
    for (std::int64_t row = run * run_size; row < std::min(file.rows, (run + 1) * run_size); ++row) {
      file.table.read_row(row, split);
      for (std::size_t i = 0; i < columns.size(); ++i) {
        Column& column = columns[i];
        const std::string_view cell = data::trim(split.cells[column.position]);
        if (column.is_skipped || file.missing.has(cell)) continue;
        if (column.kind == ColumnKind::category) {
          column.values[row] = static_cast<double>(spellings[i][run].add(cell));
        } else if (const std::optional<double> value = value_of(cell, column, file.missing)) {
          column.values[row] = *value;
        } else if (!MissingCells::means_none(cell)) {
          fail("{}: {} {}", file.table.place(row, column.position), excerpt(std::string(cell)),
               explain_misfit(column, cell, requests[i].kind.has_value()));
        }
      }
    }
  });

  for_each_in_parallel(std::ssize(columns), [&](std::int64_t i) {
    if (!spellings[i].empty()) gather_categories(columns[i], spellings[i], run_size);
  });
  return columns;
}

std::vector<double> distinct_values(const Column& column, std::size_t limit) {
  std::set<double> found;
  for (const double value : column.values) {
    if (!std::isnan(value) && found.insert(value).second && found.size() > limit) break;
  }
  return {found.begin(), found.end()};
}

}  // namespace reel::experiment
