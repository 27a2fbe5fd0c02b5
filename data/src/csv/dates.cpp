#include <chrono>
#include <cstddef>
#include <string>
#include <utility>

#include "csv/scanning.hpp"
#include "reel/data/cells.hpp"

namespace reel::data {
namespace {

constexpr double seconds_per_day = 86400;

/// A number of up to four digits, or a month's name.
struct Part {
  int value = 0;
  std::size_t digits = 0;
  bool is_name = false;

  bool is_short() const { return digits == 1 || digits == 2; }
};

Part take_number(std::string_view& rest) {
  const std::string_view digits = take_digits(rest);
  if (digits.size() > 4) return {};
  Part part{.digits = digits.size()};
  for (const char digit : digits) part.value = 10 * part.value + (digit - '0');
  return part;
}

std::string take_word(std::string_view& rest) {
  std::string word(take_while(rest, is_letter));
  for (char& letter : word) letter |= 0x20;
  return word;
}

Part take_part(std::string_view& rest) {
  if (rest.empty() || !is_letter(rest[0])) return take_number(rest);
  const std::string word = take_word(rest);
  int month = 0;
  for (const std::string_view name : {"january", "february", "march", "april", "may", "june", "july",
                                      "august", "september", "october", "november", "december"}) {
    ++month;
    if (word.size() >= 3 && name.starts_with(word)) return {.value = month, .is_name = true};
  }
  return {};
}

std::string_view take_mark(std::string_view& rest) {
  return take_while(rest, [](char c) { return c == '-' || c == '/' || c == '.' || c == ',' || c == ' '; });
}

void skip_weekday(std::string_view& rest) {
  std::string_view after = rest;
  const std::string word = take_word(after);
  for (const std::string_view name :
       {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"}) {
    if (word.size() >= 3 && name.starts_with(word) && !take_mark(after).empty()) rest = after;
  }
}

std::optional<double> days_of(Part year, Part month, Part day) {
  if ((year.digits != 2 && year.digits != 4) || !(month.is_name || month.is_short()) || !day.is_short())
    return {};
  if (year.digits == 2) year.value += year.value < 69 ? 2000 : 1900;  // as POSIX has it
  const std::chrono::year_month_day date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return {};
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

std::optional<double> take_date(std::string_view& rest, DateOrder order) {
  skip_weekday(rest);
  Part first = take_part(rest);
  const std::string_view mark = take_mark(rest);
  Part second = take_part(rest);
  if (mark.empty()) return {};
  if (rest.empty()) {  // a month alone
    const Part day{.value = 1, .digits = 1};
    const bool has_year_last =
        first.is_name ? second.digits == 4 || mark == "-" : second.digits == 4 && mark == "/";
    if (has_year_last) return days_of(second, first, day);
    const bool is_iso = first.digits == 4 && mark == "-" && second.digits == 2;
    return is_iso ? days_of(first, second, day) : std::nullopt;
  }
  const std::string_view second_mark = take_mark(rest);
  const Part third = take_number(rest);
  const bool has_name = first.is_name || second.is_name;
  if (!has_name && (mark != second_mark || mark[0] == ' ' || mark[0] == ',')) return {};
  if (first.digits == 4 || (order == DateOrder::year_first && !has_name))
    return days_of(first, second, third);

  const bool is_version = mark[0] == '.' && !has_name && first.digits + second.digits + third.digits < 6;
  if (is_version) return {};
  if (first.is_name || (!has_name && order == DateOrder::month_first)) std::swap(first, second);
  return days_of(third, second, first);
}

/// The seconds ahead of UTC.
std::optional<double> parse_zone(std::string_view rest) {
  if (rest.empty() || rest == "Z" || rest == "UTC" || rest == "GMT") return 0;
  const bool is_behind = take(rest, "-");
  if (!is_behind && !take(rest, "+")) return {};
  const Part first = take_number(rest);
  int minutes = first.digits == 4 ? first.value / 100 * 60 + first.value % 100 : first.value * 60;
  if (take(rest, ":")) minutes += take_number(rest).value;
  if (first.digits == 0 || !rest.empty()) return {};
  return (is_behind ? -60 : 60) * minutes;
}

/// In seconds.
std::optional<double> parse_time(std::string_view rest) {
  Part hour = take_number(rest);
  if (!hour.is_short() || !take(rest, ":")) return {};
  const Part minute = take_number(rest);
  const Part second = take(rest, ":") ? take_number(rest) : Part{.digits = 2};
  if (hour.value > 24 || minute.digits != 2 || minute.value > 59 || second.digits != 2 || second.value > 60)
    return {};
  double fraction = 0;
  if (take(rest, ".") || take(rest, ",")) {
    double worth = 1;
    for (const char digit : take_digits(rest)) fraction += (digit - '0') * (worth /= 10);
  }
  rest = trim(rest);
  std::string_view after_word = rest;
  if (const std::string word = take_word(after_word); word == "am" || word == "pm") {
    if (hour.value > 12) return {};
    hour.value = hour.value % 12 + (word == "pm" ? 12 : 0);
    rest = trim(after_word);
  }
  const std::optional<double> zone = parse_zone(rest);
  if (!zone) return {};
  return 3600 * hour.value + 60 * minute.value + second.value + fraction - *zone;
}

}  // namespace

std::optional<double> parse_date(std::string_view cell, DateOrder order) {
  if (const std::optional<double> seconds = parse_time(cell)) return *seconds / seconds_per_day;
  const std::optional<double> days = take_date(cell, order);
  if (!days || cell.empty()) return days;
  if (!take(cell, "T") && !take(cell, ",") && !take(cell, " ")) return {};
  const std::optional<double> seconds = parse_time(trim(cell));
  if (!seconds) return {};
  return *days + *seconds / seconds_per_day;
}

}  // namespace reel::data
