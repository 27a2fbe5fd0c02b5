#include "text_table.hpp"

#include <algorithm>
#include <cmath>

#include "reel/core/fail.hpp"
#include "reel/data/cells.hpp"

namespace reel::experiment {
namespace {

std::size_t characters_in(const std::string& cell) {
  return std::ranges::count_if(cell, [](char byte) { return (byte & 0xC0) != 0x80; });
}

bool is_formula(const std::string& cell) {
  const std::string_view trimmed = data::trim(cell);
  if (trimmed.empty() || std::string_view("=+-@").find(trimmed[0]) == std::string_view::npos) return false;
  const std::optional<data::WrittenNumber> number =
      data::parse_number(cell, cell.find('.') == cell.npos ? ',' : '.');
  return !number || !number->unit.empty();
}

std::string csv_cell(std::string cell) {
  if (is_formula(cell)) cell.insert(cell.begin(), '\'');
  // Where a spreadsheet splits at semicolons or tabs, a formula could start after one.
  if (cell.find_first_of(",;\t\"\r\n") == std::string::npos) return cell;
  std::string quoted = "\"";
  for (const char letter : cell) quoted.append(letter == '"' ? 2 : 1, letter);
  return quoted + '"';
}

}  // namespace

std::string figure_text(double value, int digits) {
  const bool is_large = std::abs(value) >= std::pow(10, digits - 1) && std::abs(value) < 1e12;
  return is_large ? text("{:.0f}", value) : text("{:#.{}g}", value, digits);
}

std::string aligned(const std::vector<TextRow>& rows) {
  std::vector<std::size_t> widths;
  for (const TextRow& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], characters_in(row[i]));
  }
  std::string lines;
  for (const TextRow& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i)
      lines.append(row[i]).append(widths[i] + 2 - characters_in(row[i]), ' ');
    lines.erase(lines.find_last_not_of(' ') + 1) += '\n';
  }
  return lines;
}

std::string csv_line(const TextRow& cells) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) line.append(i > 0 ? "," : "").append(csv_cell(cells[i]));
  return line + '\n';
}

}  // namespace reel::experiment
