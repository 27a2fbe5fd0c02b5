#include "csv/records.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "reel/data/cells.hpp"
#include "reel/data/csv_cursor.hpp"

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

std::string_view CsvCursor::take_cell(CsvRow& row) {
  const auto end_of_cell = [&](std::size_t at) {
    while (at < text_.size() && !is_cell_end(text_[at])) ++at;
    return at;
  };
  const auto stop = [&](const char* fault) {
    fault_ = fault;
    has_cell_ = false;
    return std::string_view();
  };
  std::size_t end = end_of_cell(offset_);
  std::string_view cell = trim(text_.substr(offset_, end - offset_));
  if (cell.starts_with('"')) {
    const auto opening = static_cast<std::size_t>(cell.data() - text_.data());
    const std::size_t closing = find_closing_quote(text_, opening);
    if (closing == none) return stop("opens a quote that is never closed; close it");
    const std::string_view quoted = text_.substr(opening + 1, closing - opening - 1);
    const std::size_t after = end_of_cell(closing + 1);
    if (trim(text_.substr(closing + 1, after - closing - 1)).empty()) {
      cell = unescape(quoted, row);
      end = after;
    } else if (quoted.find_first_of("\r\n") != none) {
      // Within one line such quotes are text, as in: "Big" Joe. Across lines they would swallow rows.
      return stop("opens a quote that is not closed at the cell's end; close it");
    }
  }
  pass_cell(end);
  return cell;
}

double CsvCursor::over_power_of_ten(std::uint64_t whole, std::int64_t n) {
  static constexpr auto powers_of_five = [] {
    std::array<std::uint64_t, most_decimals + 1> powers{1};
    for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 5 * powers[i - 1];
    return powers;
  }();
  if (whole == 0) return 0;
  // It is whole / 5^n / 2^n. A quotient of 62 or 63 bits, whose last bit notes any remainder, rounds to a
  // double as the true one does.
  const int whole_shift = std::countl_zero(whole) + 62;
  const int five_shift = std::countl_zero(powers_of_five[n]);
  const __uint128_t dividend = __uint128_t{whole} << whole_shift;
  const std::uint64_t divisor = powers_of_five[n] << five_shift;
  auto quotient = static_cast<std::uint64_t>(dividend / divisor);
  if (quotient * divisor != static_cast<std::uint64_t>(dividend)) quotient |= 1U;
  const auto power_of_two = std::bit_cast<double>((1023 + five_shift - whole_shift - n) << 52);
  return static_cast<double>(static_cast<std::int64_t>(quotient)) * power_of_two;
}

bool CsvCursor::take_rare_number(const char* end, double& number) {
  const auto [stop, error] = std::from_chars(text_.data() + offset_, end, number);
  if (error != std::errc() || stop != end) return false;
  pass_cell(end - text_.data());
  return true;
}

std::size_t CsvCursor::after_line_end(std::size_t end) const { return data::after_line_end(text_, end); }

RecordEnd split_record(std::string_view text, std::size_t offset, char separator, CsvRow& row) {
  row.cells.clear();
  row.unescaped.clear();
  CsvCursor cursor(text.substr(offset), separator);
  while (cursor.has_cell()) {
    if (std::ssize(row.cells) > max_csv_columns)
      return {offset + cursor.offset(), "is beyond the limit of 100,000 columns"};
    const std::string_view cell = cursor.take_cell(row);
    if (!cursor.fault()) row.cells.push_back(cell);
  }
  return {offset + cursor.offset(), cursor.fault()};
}

std::size_t count_filled(const CsvRow& row) {
  return std::ranges::count_if(row.cells, [](std::string_view cell) { return !trim(cell).empty(); });
}

}  // namespace reel::data
