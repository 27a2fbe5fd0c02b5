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
#include "reel/core/huge_pages.hpp"
#include "reel/data/csv_cursor.hpp"

namespace reel::experiment {
namespace {

std::string explain_misfit(const Column& column, std::string_view cell, bool kind_is_given) {
  const std::string remedy =
      text("mend it, or list it in data.missing{}",
           kind_is_given ? "" : text(", or set data.columns.{} to category or ignore", column.name));
  if (column.kind == ColumnKind::date) {
    using enum data::DateOrder;
    const bool is_date = data::parse_date(cell, day_first) || data::parse_date(cell, month_first) ||
                         data::parse_date(cell, year_first);
    return is_date
               ? "has its parts in another order than the column is read in; mend it, or set data.date_order"
               : "is not a date; " + remedy;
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
  const bool may_be_bare = !column.needs_unit || column.unit.empty() || number->value == 0;
  const bool fits =
      std::isfinite(number->value) && (number->unit.empty() ? may_be_bare : number->unit == column.unit);
  return fits ? std::optional(number->value) : std::nullopt;
}

/// Thrown for a cell that the survey should have seen.
struct Surprise : std::exception {};

bool is_surprise(std::string_view cell, const Column& column) {
  if (column.kind == ColumnKind::number) return cell.find_first_of(".,") != std::string_view::npos;
  const bool has_year_first = cell.find_first_not_of("0123456789") == 4;
  return !has_year_first && data::parse_date(cell, data::DateOrder::day_first) !=
                                data::parse_date(cell, data::DateOrder::month_first);
}

constexpr std::int64_t run_size = 8192;

/// Fills columns in runs of rows, which threads share.
class ColumnReader {
 public:
  ColumnReader(CsvFile& file, const std::vector<ColumnRequest>& requests, bool is_thorough)
      : file_(file),
        requests_(requests),
        columns_(survey_columns(file, requests, is_thorough)),
        spellings_(columns_.size()),
        positions_(file.table.names().size()) {
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      if (column.is_skipped) continue;
      Position& position = positions_[column.position];
      const bool is_plain = column.kind == ColumnKind::number && position.columns.empty() &&
                            !file.missing.has_numbers() && !column.needs_unit;
      // No cell has the separator in it, so an unsure column's fractions take the long way.
      position.decimal = !is_plain ? '\0' : column.is_unsure ? file.table.separator() : column.decimal;
      position.columns.push_back(i);
    }
  }

  std::vector<Column> read() {
    const std::int64_t runs = ceil_div(file_.rows, run_size);
    for_each_in_parallel(std::ssize(columns_), [&](std::int64_t i) {
      Column& column = columns_[i];
      if (column.is_skipped) return;
      column.values.reserve(file_.rows);
      prefer_huge_pages(column.values.data(), file_.rows * sizeof(double));
      column.values.resize(file_.rows);
      if (column.kind == ColumnKind::category) spellings_[i].resize(runs);
    });
    for_each_in_parallel(runs, [&](std::int64_t run) { read_run(run); });
    for_each_in_parallel(std::ssize(columns_), [&](std::int64_t i) {
      if (!spellings_[i].empty())
        gather_categories(columns_[i], spellings_[i], run_size, file_.is_case_sensitive);
    });
    return std::move(columns_);
  }

 private:
  /// A place in a row.
  struct Position {
    /// Those that read it.
    std::vector<std::size_t> columns;
    /// Where its plain numbers need no further look, their decimal mark; otherwise 0.
    char decimal = 0;
  };

  /// One value for each column.
  void read_row(std::int64_t row, double* values, data::CsvRow& split) {
    data::CsvCursor cursor(file_.table.text_from(row), file_.table.separator());
    auto next = positions_.begin();
    for (; next != positions_.end() && cursor.has_cell(); ++next) {
      if (next->decimal != 0 && cursor.take_number(next->decimal, values[next->columns[0]])) continue;
      const std::string_view cell = data::trim(cursor.take_cell(split));
      for (const std::size_t i : next->columns) values[i] = read_cell(cell, i, row);
    }
    split.unescaped.clear();
    // The table knows which rows of another length are faults, and how to say so.
    if (next != positions_.end() || cursor.has_cell() || cursor.fault()) file_.table.read_row(row, split);
  }

  /// A few rows at a time, since the columns' ends compete for the same places in the cache.
  void read_run(std::int64_t run) {
    constexpr std::int64_t tile_rows = 64;
    const std::int64_t end = std::min(file_.rows, (run + 1) * run_size);
    const std::int64_t width = std::ssize(columns_);
    std::vector<double> tile(std::min(tile_rows, end) * width);
    data::CsvRow split;
    for (std::int64_t first = run * run_size; first < end; first += tile_rows) {
      const std::int64_t count = std::min(tile_rows, end - first);
      for (std::int64_t row = 0; row < count; ++row) read_row(first + row, tile.data() + row * width, split);
      for (std::int64_t i = 0; i < width; ++i) {
        if (columns_[i].is_skipped) continue;
        for (std::int64_t row = 0; row < count; ++row)
          columns_[i].values[first + row] = tile[row * width + i];
      }
    }
  }

  double read_cell(std::string_view cell, std::size_t i, std::int64_t row) {
    const Column& column = columns_[i];
    if (file_.missing.has(cell)) return NAN;
    if (column.kind == ColumnKind::category)
      return static_cast<double>(spellings_[i][row / run_size].add(cell));
    if (column.is_unsure && is_surprise(cell, column)) throw Surprise();
    if (const std::optional<double> value = value_of(cell, column, file_.missing)) return *value;
    if (MissingCells::means_none(cell)) return NAN;
    file_.table.row(row);  // a ragged row is the likelier cause
    const char* other_cause = positions_.size() == 1 ? "; if the row has several cells, set data.separator"
                              : row < 3              ? "; if the names are in this line, set data.header"
                                                     : "";
    fail("{}: {} {}{}", file_.table.place(row, column.position), excerpt(std::string(cell)),
         explain_misfit(column, cell, requests_[i].kind.has_value()), other_cause);
  }

  const CsvFile& file_;
  const std::vector<ColumnRequest>& requests_;
  std::vector<Column> columns_;
  /// For each column of categories, those of each run.
  std::vector<std::vector<Spellings>> spellings_;
  std::vector<Position> positions_;
};

}  // namespace

std::vector<Column> read_columns(CsvFile& file, const std::vector<ColumnRequest>& requests) {
  const std::size_t warnings = file.warnings.size();
  try {
    return ColumnReader(file, requests, false).read();
  } catch (const Surprise&) {
    file.warnings.resize(warnings);
    return ColumnReader(file, requests, true).read();
  }
}

std::vector<double> distinct_values(const Column& column, std::size_t limit) {
  std::set<double> found;
  for (const double value : column.values) {
    if (!std::isnan(value) && found.insert(value).second && found.size() > limit) break;
  }
  return {found.begin(), found.end()};
}

}  // namespace reel::experiment
