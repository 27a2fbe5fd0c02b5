#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// Numbers and dates as people write them in a table. Nothing here depends on the locale or the time zone.

namespace reel::data {

/// Without the spaces of any width, line ends and zero bytes around it.
std::string_view trim(std::string_view cell);

struct WrittenNumber {
  /// Infinite for "inf" and for one beyond double's range, and never NaN.
  double value;
  /// A currency, "%" or a word such as "kg"; empty without one.
  std::string_view unit = {};
};

/// "-1.5e3", "1,234.5", "1 234", "(12)", "$5", "3 kg". `decimal` is '.' or ','; the other may group digits.
std::optional<WrittenNumber> parse_number(std::string_view cell, char decimal);

/// How 01/02/24 is read. A date that starts with four digits needs none.
enum class DateOrder : std::uint8_t { day_first, month_first, year_first };

/// The days since 1970, with the time as their fraction, in UTC where the cell has a zone. A time alone is
/// on day 0.
std::optional<double> parse_date(std::string_view cell, DateOrder order);

}  // namespace reel::data
