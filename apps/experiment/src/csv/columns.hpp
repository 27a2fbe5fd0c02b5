#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "csv/csv_file.hpp"

// From a table's text to columns of values.

namespace reel::experiment {

/// The most that a column gets unasked. One with more is taken for an id or for free text.
inline constexpr std::size_t most_usual_categories = 1000;

enum class ColumnKind : std::uint8_t { number, date, category };

/// The kinds' names in a config, in their order.
inline const std::vector<std::string> kind_names = {"number", "date", "category"};

struct ColumnRequest {
  std::size_t position;
  /// When left out, the cells decide.
  std::optional<ColumnKind> kind = {};
  /// What its numbers are in. When left out, the cells decide.
  std::optional<std::string> unit = {};
  /// Whether text that plainly has more than the usual categories may stay unread.
  bool may_skip = false;
};

struct Column {
  std::string name;
  std::size_t position = 0;
  ColumnKind kind = ColumnKind::number;
  char decimal = '.';
  data::DateOrder date_order = data::DateOrder::day_first;
  std::string unit = {};
  /// Whether its cells have that unit, so that a bare number would be in another.
  bool needs_unit = false;
  /// Whether the rows surveyed left its decimal mark or its dates' order open.
  bool is_unsure = false;
  /// Whether most of its text has several words.
  bool is_wordy = false;
  bool is_skipped = false;

  /// For each row a number, days since 1970, or a place in `categories`; NaN where it is missing.
  std::vector<double> values = {};
  /// Each in its commonest spelling. Numbers come first, by size, and then text by its `category_key`.
  std::vector<std::string> categories = {};
  /// Spellings that were taken for another.
  std::vector<std::string> merged = {};
};

/// Throws Error, with its place, for the first cell that does not fit its column.
std::vector<Column> read_columns(CsvFile& file, const std::vector<ColumnRequest>& requests);

/// The different values in a column, in order; it stops after `limit` + 1 of them.
std::vector<double> distinct_values(const Column& column, std::size_t limit);

}  // namespace reel::experiment
