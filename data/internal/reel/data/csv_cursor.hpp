#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "reel/data/csv.hpp"

namespace reel::data {

/// Takes the cells of one record, which goes on over line ends within quotes.
class CsvCursor {
 public:
  /// `text` starts with the record, and runs to the end of a std::string, whose zero byte stops any scan.
  CsvCursor(std::string_view text, char separator) : text_(text), separator_(separator) {}

  bool has_cell() const { return has_cell_; }
  /// Spaces outside quotes go. `row` holds a cell that had doubled quotes.
  std::string_view take_cell(CsvRow& row);

  /// Takes the next cell if it is a plain number such as -12.5, which most cells are. It gives the bits of
  /// `parse_number`, in one pass over the characters.
  bool take_number(char decimal, double& number) {
    const char* const start = text_.data() + offset_;
    const bool is_negative = *start == '-';
    const char* at = start + static_cast<int>(is_negative);
    std::uint64_t whole = 0;
    const auto take_digits = [&] {
      const char* const first = at;
      for (; static_cast<unsigned char>(*at - '0') < 10; ++at) whole = 10 * whole + (*at - '0');
      return at - first;
    };
    std::ptrdiff_t digits = take_digits();
    std::ptrdiff_t decimals = 0;
    if (*at == decimal && decimal != separator_) {
      ++at;
      digits += decimals = take_digits();
    }
    if (digits == 0) return false;
    if (digits > most_exact_digits || !is_cell_end(*at)) return take_long_number(at, number);
    // Both numbers are exact, so the quotient is the nearest double.
    constexpr double signs[] = {1, -1};
    number = signs[static_cast<int>(is_negative)] * static_cast<double>(static_cast<std::int64_t>(whole)) /
             powers_of_ten[decimals];
    pass_cell(at - text_.data());
    return true;
  }

  /// After the last cell, where the next record starts; after a fault, where the cell at fault does.
  std::size_t offset() const { return offset_; }
  /// What was wrong with the last cell, if anything. There are then no more.
  const char* fault() const { return fault_; }

 private:
  static constexpr std::ptrdiff_t most_exact_digits = 15;
  static constexpr double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

  bool is_cell_end(char c) const { return c == separator_ || c == '\n' || c == '\r'; }
  /// One with many digits or an exponent, whose digits end at `digits_end`.
  bool take_long_number(const char* digits_end, double& number);
  void pass_cell(std::size_t end) {
    has_cell_ = end < text_.size() && text_[end] == separator_;
    offset_ = has_cell_ ? end + 1 : after_line_end(end);
  }
  std::size_t after_line_end(std::size_t end) const;

  std::string_view text_;
  char separator_;
  std::size_t offset_ = 0;
  bool has_cell_ = true;
  const char* fault_ = nullptr;
};

}  // namespace reel::data
