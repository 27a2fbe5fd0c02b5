#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "reel/data/csv.hpp"

namespace reel::data {

/// Takes the cells of one record, which goes on over line ends within quotes.
class CsvCursor {
 public:
  /// `text` starts with the record, and is followed by a zero byte, which stops any scan.
  CsvCursor(std::string_view text, char separator) : text_(text), separator_(separator) {}

  bool has_cell() const { return has_cell_; }
  /// Spaces outside quotes go. `row` holds a cell that had doubled quotes.
  std::string_view take_cell(CsvRow& row);

  /// Takes the next cell if it is a plain number such as -12.5, which most cells are. It gives the bits of
  /// `parse_number`, in one pass over the characters.
  [[gnu::always_inline]] bool take_number(char decimal, double& number) {
    const char* at = text_.data() + offset_;
    const bool is_negative = *at == '-';
    const char* const first = at += static_cast<int>(is_negative);
    std::uint64_t whole = 0;  // without the mark; it wraps beyond 19 digits
    take_digits(at, whole);
    std::int64_t digits = at - first;
    std::int64_t decimals = 0;
    if (*at == decimal && decimal != separator_) {
      const char* const fraction = ++at;
      while (text_.data() + text_.size() - at >= 8 && take_eight_digits(at, whole)) at += 8;
      take_digits(at, whole);
      digits += decimals = at - fraction;
    }
    if (digits == 0) return false;
    const bool is_short = digits <= 15 && is_cell_end(*at);
    if (!is_short && !is_cell_end(*at) && !take_exponent(at, decimals)) return false;
    if (!is_short && (digits > 19 || decimals < 0 || decimals > most_decimals))
      return take_rare_number(at, number);
    // A short one and its power of ten are exact, so their quotient is the nearest double.
    const double size = is_short
                            ? static_cast<double>(static_cast<std::int64_t>(whole)) / powers_of_ten[decimals]
                            : over_power_of_ten(whole, decimals);
    constexpr double signs[] = {1, -1};  // a branch would be mispredicted
    number = signs[static_cast<int>(is_negative)] * size;
    pass_cell(at - text_.data());
    return true;
  }

  /// After the last cell, where the next record starts; after a fault, where the cell at fault does.
  std::size_t offset() const { return offset_; }
  /// What was wrong with the last cell, if anything. There are then no more.
  const char* fault() const { return fault_; }

 private:
  /// Five to this power still fits in 64 bits.
  static constexpr std::int64_t most_decimals = 27;
  static constexpr double powers_of_ten[] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                             1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

  static void take_digits(const char*& at, std::uint64_t& whole) {
    for (unsigned digit = 0; (digit = static_cast<unsigned char>(*at) - unsigned{'0'}) < 10; ++at)
      whole = 10 * whole + digit;
  }

  static bool take_eight_digits(const char* at, std::uint64_t& whole) {
    static_assert(std::endian::native == std::endian::little);
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    std::uint64_t word = 0;
    std::memcpy(&word, at, sizeof word);
    word ^= '0' * each_byte;
    if ((((word + (0x80 - 10) * each_byte) | word) & 0x80 * each_byte) != 0) return false;
    // Neighbours join: to 2 digits, to 4, and to 8.
    word = (word * 10 + (word >> 8U)) & 0x00FF00FF00FF00FF;
    word = (word * 100 + (word >> 16U)) & 0x0000FFFF0000FFFF;
    whole = whole * 100'000'000 + ((word * 10000 + (word >> 32U)) & 0xFFFFFFFF);
    return true;
  }

  /// The double nearest to whole / 10^n.
  static double over_power_of_ten(std::uint64_t whole, std::int64_t n);

  /// One that ends the cell. It moves the decimal mark.
  [[gnu::always_inline]] bool take_exponent(const char*& at, std::int64_t& decimals) const {
    if (*at != 'e' && *at != 'E') return false;
    const bool is_negative = *++at == '-';
    const char* const first = at += static_cast<int>(is_negative || *at == '+');
    std::uint64_t size = 0;
    take_digits(at, size);
    if (at == first || at - first > 4) return false;
    decimals += (is_negative ? 1 : -1) * static_cast<std::int64_t>(size);
    return is_cell_end(*at);
  }

  bool is_cell_end(char c) const { return c == separator_ || c == '\n' || c == '\r'; }
  /// A very long, large or small one, which ends at `end`.
  bool take_rare_number(const char* end, double& number);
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
