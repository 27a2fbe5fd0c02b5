#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <initializer_list>
#include <string>

#include "csv/scanning.hpp"
#include "reel/data/cells.hpp"

namespace reel::data {
namespace {

constexpr std::string_view wide_spaces[] = {"\u00a0", "\u202f", "\u2009", "\u3000", "\u200b", "\ufeff"};

bool take_wide_space(std::string_view& rest) {
  return std::ranges::any_of(wide_spaces, [&](std::string_view space) { return take(rest, space); });
}

/// What C would read, and nothing after it.
std::optional<double> parse_plain(std::string_view digits) {
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error == std::errc::invalid_argument || end != digits.data() + digits.size() || std::isnan(value))
    return {};
  if (error == std::errc()) return value;
  const bool is_tiny = digits.find('-', 1) != std::string_view::npos;
  return is_tiny ? 0 : digits.starts_with('-') ? -HUGE_VAL : HUGE_VAL;
}

bool take_minus(std::string_view& rest) { return take(rest, "-") || take(rest, "\u2212"); }

std::string_view take_currency(std::string_view& rest) {
  for (const std::string_view sign : {"$", "€", "£", "¥", "₹"}) {
    if (!take(rest, sign)) continue;
    rest = trim(rest);
    return sign;
  }
  return {};
}

bool take_group_mark(std::string_view& rest, char decimal) {
  return take(rest, decimal == '.' ? "," : ".") || take(rest, " ") || take(rest, "'") || take(rest, "’") ||
         take_wide_space(rest);
}

/// The digits before the decimal mark. Groups are of three, or as in India of two before the last.
std::optional<std::string> take_whole_part(std::string_view& rest, char decimal) {
  std::string whole(take_digits(rest));
  if (whole.empty() || whole.size() > 3 || whole[0] == '0') return whole;
  std::string_view first_mark;
  std::size_t last_size = 3;
  for (std::string_view next = rest; take_group_mark(next, decimal); rest = next) {
    const std::string_view mark = rest.substr(0, rest.size() - next.size());
    const std::string_view group = take_digits(next);
    if (group.empty()) break;
    if (first_mark.empty()) first_mark = mark;
    last_size = group.size();
    if (mark != first_mark || (last_size != 3 && (last_size != 2 || mark != ","))) return {};
    whole += group;
  }
  return last_size == 3 ? std::optional(whole) : std::nullopt;
}

std::string_view take_exponent(std::string_view& rest) {
  std::string_view next = rest;
  if (!take(next, "e") && !take(next, "E")) return {};
  if (!take(next, "-")) take(next, "+");
  if (take_digits(next).empty()) return {};
  const std::string_view exponent = rest.substr(0, rest.size() - next.size());
  rest = next;
  return exponent;
}

bool is_unit(std::string_view word) {
  constexpr std::size_t longest = 8;
  const auto may_be_in_unit = [](char c) {
    return is_letter(c) || c == '%' || c == '$' || c == '/' || c & 0x80;
  };
  return word.size() <= longest && !word.starts_with('/') && std::ranges::all_of(word, may_be_in_unit);
}

std::optional<WrittenNumber> parse_dressed(std::string_view rest, char decimal) {
  std::string_view unit = take_currency(rest);
  const bool is_bracketed = rest.starts_with('(') && rest.ends_with(')');
  if (is_bracketed) rest = rest.substr(1, rest.size() - 2);
  bool is_negative = is_bracketed || take_minus(rest);
  if (!is_negative) take(rest, "+");
  if (unit.empty()) unit = take_currency(rest);

  std::optional<std::string> digits = take_whole_part(rest, decimal);
  if (!digits) return {};
  if (take(rest, {&decimal, 1})) digits->append(".").append(take_digits(rest));
  digits->append(take_exponent(rest));
  const std::optional<double> size = parse_plain(*digits);
  is_negative = is_negative || take_minus(rest);
  rest = trim(rest);
  if (!size || (!rest.empty() && (!unit.empty() || !is_unit(rest)))) return {};
  return WrittenNumber{is_negative ? -*size : *size, unit.empty() ? rest : unit};
}

}  // namespace

std::string_view trim(std::string_view cell) {
  const auto is_narrow_space = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!cell.empty()) {
    if (is_narrow_space(cell.front())) {
      cell.remove_prefix(1);
    } else if (is_narrow_space(cell.back())) {
      cell.remove_suffix(1);
    } else if (((cell.front() | cell.back()) & 0x80) == 0) {
      break;
    } else if (!take_wide_space(cell)) {
      const auto* last = std::ranges::find_if(wide_spaces, [&](auto space) { return cell.ends_with(space); });
      if (last == std::end(wide_spaces)) break;
      cell.remove_suffix(last->size());
    }
  }
  return cell;
}

std::optional<WrittenNumber> parse_number(std::string_view cell, char decimal) {
  if (decimal == '.' || cell.find('.') == std::string_view::npos) {
    if (const std::optional<double> value = parse_plain(cell)) return WrittenNumber{*value};
  }
  return parse_dressed(cell, decimal);
}

}  // namespace reel::data
