#pragma once

#include <algorithm>
#include <string_view>

// Taking pieces off the front of a cell.

namespace reel::data {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_letter(char c) { return (c | 0x20) >= 'a' && (c | 0x20) <= 'z'; }

inline bool take(std::string_view& rest, std::string_view wanted) {
  if (!rest.starts_with(wanted)) return false;
  rest.remove_prefix(wanted.size());
  return true;
}

template <class Belongs>
std::string_view take_while(std::string_view& rest, const Belongs& belongs) {
  const std::string_view run(rest.begin(), std::ranges::find_if_not(rest, belongs));
  rest.remove_prefix(run.size());
  return run;
}

inline std::string_view take_digits(std::string_view& rest) {
  return take_while(rest, [](char c) { return is_digit(c); });
}

}  // namespace reel::data
