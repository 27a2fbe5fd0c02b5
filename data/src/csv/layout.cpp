#include "csv/layout.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "csv/records.hpp"
#include "csv/scanning.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/cells.hpp"

namespace reel::data {
namespace {

struct Record {
  std::size_t offset;
  std::size_t end;
  /// For each cell.
  std::vector<bool> is_filled = {};
  std::size_t filled = 0;
  bool has_value = false;
};

bool is_value(std::string_view cell) {
  const std::optional<WrittenNumber> number = parse_number(cell, cell.find('.') == cell.npos ? ',' : '.');
  return (number && number->unit.empty()) || parse_date(cell, DateOrder::day_first);
}

/// The first that are not blank. One with a fault is the last, and is reported when it is read as a row.
std::vector<Record> first_records(std::string_view text, char separator) {
  constexpr std::size_t most_records = 100;
  constexpr std::size_t enough_bytes = std::size_t{4} << 20U;
  std::vector<Record> records;
  CsvRow row;
  for (std::size_t at = 0; at < text.size() && records.size() < most_records;) {
    const RecordEnd end = split_record(text, at, separator, row);
    Record record{at, end.offset};
    for (const std::string_view cell : row.cells) {
      record.is_filled.push_back(!trim(cell).empty());
      record.has_value = record.has_value || is_value(cell);
    }
    record.filled = count_filled(row);
    if (record.filled > 0 || (end.fault && records.empty())) records.push_back(std::move(record));
    if (end.fault || (records.size() > 3 && end.offset > enough_bytes)) break;
    at = end.offset;
  }
  return records;
}

/// The number of cells in the table's records, and how many have that number.
struct Width {
  std::size_t cells = 1;
  std::size_t records = 0;
};

Width usual_width(const std::vector<Record>& records) {
  std::map<std::size_t, std::size_t> counts;
  for (const Record& record : records) ++counts[record.is_filled.size()];
  // Wide records weigh more, since a short table may have more lines of titles than of data.
  const auto weight = [](Width width) {
    return width.records < 2 ? width.records : width.records * width.cells;
  };
  Width usual;
  for (const Record& record : records) {
    const Width own{record.is_filled.size(), counts[record.is_filled.size()]};
    if (own.cells > 1 && weight(own) > weight(usual)) usual = own;
  }
  return counts[1] > 2 * usual.records * usual.cells ? Width() : usual;
}

/// As decimal commas are, in the last record.
bool has_commas_only_within_numbers(std::string_view text, const std::vector<Record>& records) {
  const std::string_view last =
      text.substr(records.back().offset, records.back().end - records.back().offset);
  for (std::size_t at = last.find(','); at != last.npos; at = last.find(',', at + 1)) {
    if (at == 0 || at + 1 == last.size() || !is_digit(last[at - 1]) || !is_digit(last[at + 1])) return false;
  }
  return true;
}

std::string name_of(char separator) { return separator == '\t' ? "\\t" : std::string(1, separator); }

}  // namespace

char guess_separator(std::string_view text, std::string_view option) {
  const std::vector<Record> by_comma = first_records(text, ',');
  if (by_comma.empty()) return ',';
  const bool may_be_decimal = has_commas_only_within_numbers(text, by_comma);
  char best = ',';
  char rival = 0;
  Width best_width = usual_width(by_comma);
  for (const char separator : {';', '\t', '|'}) {
    const Width width = usual_width(first_records(text, separator));
    if (width.cells == 1) continue;
    const auto order =
        std::pair(width.records, width.cells) <=> std::pair(best_width.records, best_width.cells);
    if (order > 0 || (best == ',' && may_be_decimal && 2 * width.records > best_width.records)) {
      best = separator;
      best_width = width;
      rival = 0;
    } else if (order == 0) {
      rival = separator;
    }
  }
  if (rival != 0) {
    fail(R"(splits into {} columns at "{}" and also at "{}"; set {} to the one that is meant)",
         best_width.cells, name_of(best), name_of(rival), option);
  }
  return best;
}

std::size_t find_first_row(std::string_view text, char separator) {
  const std::vector<Record> records = first_records(text, separator);
  const std::size_t width = usual_width(records).cells;
  const auto first = std::ranges::find_if(
      records, [&](const Record& record) { return record.has_value || record.is_filled.size() >= width; });
  return first == records.end() ? text.size() : first->offset;
}

std::size_t find_header(std::string_view text, char separator) {
  const std::vector<Record> records = first_records(text, separator);
  if (records.empty()) return text.size();
  const std::size_t width = usual_width(records).cells;
  std::vector<bool> is_used(width);
  for (const Record& record : records) {
    for (std::size_t i = 0; i < width && record.is_filled.size() == width; ++i)
      is_used[i] = is_used[i] || record.is_filled[i];
  }
  const auto used = static_cast<std::size_t>(std::ranges::count(is_used, true));
  // The first column may lack a name, as an index from pandas or R does.
  const auto is_complete = [&](const Record& record) {
    for (std::size_t i = 1; i < width; ++i) {
      if (is_used[i] && (i >= record.is_filled.size() || !record.is_filled[i])) return false;
    }
    return true;
  };
  const auto is_no_title = [&](const Record& record) {
    return 2 * record.filled > used || is_complete(record);
  };
  const auto first = std::ranges::find_if(records, is_no_title);
  if (first == records.end()) return records.front().offset;
  const auto complete = std::find_if(first, records.end(), is_complete);
  if (complete == records.end() || complete->has_value) return first->offset;
  // Names stand above values. Where none follow, a full row of text is as likely the first row of data.
  return std::any_of(complete, records.end(), [](const Record& record) { return record.has_value; })
             ? complete->offset
             : first->offset;
}

}  // namespace reel::data
