#include "csv/records.hpp"

#include <algorithm>

#include "reel/data/cells.hpp"

namespace reel::data {
namespace {

constexpr std::size_t none = std::string_view::npos;

std::size_t find_closing_quote(std::string_view text, std::size_t opening) {
  std::size_t at = text.find('"', opening + 1);
  while (at != none && text.substr(at + 1).starts_with('"')) at = text.find('"', at + 2);
  return at;
}

std::string_view unescape(std::string_view quoted, CsvRow& row) {
  if (quoted.find('"') == none) return quoted;
  std::string& plain = row.unescaped.emplace_front();
  for (std::size_t at = 0; at < quoted.size(); at += quoted[at] == '"' ? 2 : 1) plain += quoted[at];
  return plain;
}

}  // namespace

std::size_t after_line_end(std::string_view text, std::size_t offset) {
  if (offset >= text.size()) return text.size();
  return offset + (text.substr(offset, 2) == "\r\n" ? 2 : 1);
}

RecordEnd split_record(std::string_view text, std::size_t offset, char separator, CsvRow& row) {
  const auto end_of_cell = [&](std::size_t at) {
    while (at < text.size() && text[at] != separator && text[at] != '\n' && text[at] != '\r') ++at;
    return at;
  };
  row.cells.clear();
  row.unescaped.clear();
  for (;;) {
    if (std::ssize(row.cells) > max_csv_columns) return {offset, "is beyond the limit of 100,000 columns"};
    std::size_t end = end_of_cell(offset);
    std::string_view cell = trim(text.substr(offset, end - offset));
    if (cell.starts_with('"')) {
      const auto opening = static_cast<std::size_t>(cell.data() - text.data());
      const std::size_t closing = find_closing_quote(text, opening);
      if (closing == none) return {offset, "opens a quote that is never closed; close it"};
      const std::string_view quoted = text.substr(opening + 1, closing - opening - 1);
      const std::size_t after = end_of_cell(closing + 1);
      if (trim(text.substr(closing + 1, after - closing - 1)).empty()) {
        cell = unescape(quoted, row);
        end = after;
      } else if (quoted.find_first_of("\r\n") != none) {
        // Within one line such quotes are text, as in: "Big" Joe. Across lines they would swallow rows.
        return {offset, "opens a quote that is not closed at the cell's end; close it"};
      }
    }
    row.cells.push_back(cell);
    if (end == text.size() || text[end] != separator) return {after_line_end(text, end)};
    offset = end + 1;
  }
}

std::size_t count_filled(const CsvRow& row) {
  return std::ranges::count_if(row.cells, [](std::string_view cell) { return !trim(cell).empty(); });
}

}  // namespace reel::data
