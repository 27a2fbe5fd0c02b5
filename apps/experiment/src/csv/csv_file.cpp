#include "csv/csv_file.hpp"

#include <algorithm>
#include <cmath>

#include "config/json_lists.hpp"
#include "config/near_names.hpp"
#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// In the order of DateOrder.
const std::vector<std::string> date_orders = {"day_first", "month_first", "year_first"};

bool has_no_header(const Json& reading) {
  return !reading.is_null() && reading["header"].kind() == Json::Kind::boolean &&
         !reading["header"].boolean();
}

data::CsvOptions csv_options(const Json& reading, const Json& as_trained) {
  data::CsvOptions options{.memory_map = true, .option_prefix = "data."};
  if (const Json& separator = reading["separator"]; !separator.is_null()) {
    const bool is_tab = separator.string() == "tab" || separator.string() == "\\t";
    if (!is_tab && separator.string().size() != 1)
      fail(R"(data.separator is {}; give one character, such as ";", or "tab")", excerpt(separator));
    options.separator = is_tab ? '\t' : separator.string()[0];
  }
  if (reading["header"].kind() == Json::Kind::integer) options.header = reading["header"].integer();
  if (has_no_header(reading["header"].is_null() ? as_trained : reading)) options.header = 0;
  return options;
}

Json inherited_keys(const Json& reading, const Json& as_trained) {
  Json::Object keys;
  for (const char* key : {"missing", "not_missing", "case_sensitive"}) {
    const Json& words = reading[key].is_null() && !as_trained.is_null() ? as_trained[key] : reading[key];
    if (!words.is_null()) keys.push_back({key, words});
  }
  return keys;
}

/// Years and wavelengths may be names, but then they rise: evenly, or for long.
bool looks_like_data(const std::vector<std::string>& names) {
  std::vector<double> numbers;
  for (const std::string& name : names) {
    const auto number = data::parse_number(name, name.find(',') == std::string::npos ? '.' : ',');
    if (number && number->unit.empty()) numbers.push_back(number->value);
  }
  const auto is_uneven = [&](double a, double b) {
    return b <= a || (numbers.size() < 10 && (b - a != numbers[1] - numbers[0] || a != std::trunc(a)));
  };
  const bool rise = numbers.size() > 2 && std::ranges::adjacent_find(numbers, is_uneven) == numbers.end();
  return 2 * numbers.size() > names.size() && !rise;
}

bool is_row_of_totals(const data::CsvTable& table, std::int64_t index) {
  constexpr std::int64_t rows_searched = 1000;
  if (index < 2 || table.names().size() < 2) return false;
  const std::vector<std::string> last = table.row(index);
  const auto label = std::ranges::find_if(last, [](const std::string& cell) { return !cell.empty(); });
  std::string word = label == last.end() ? "" : folded(*label);
  if (word.ends_with(':')) word.pop_back();
  constexpr std::string_view words[] = {"total",  "totals", "grand total", "sum", "summe",
                                        "gesamt", "totale", "average",     "mean"};
  const auto is_amount = [](const std::string& cell) {
    return cell.empty() || data::parse_number(cell, '.') || data::parse_number(cell, ',');
  };
  if (std::ranges::count(words, word) == 0 || !std::all_of(label + 1, last.end(), is_amount)) return false;
  for (std::int64_t row = 0; row < std::min(index, rows_searched); ++row) {
    if (table.row(row)[label - last.begin()] == *label) return false;
  }
  return true;
}

}  // namespace

std::vector<Option> reading_options() {
  return {{"separator", schema::string()},
          {"header", schema::any_of({schema::boolean(), schema::count()})},
          {"decimal", schema::word({".", ","})},
          {"date_order", schema::word(date_orders)},
          {"missing", schema::one_or_list(schema::any_of({schema::string(), schema::number()}), {})},
          {"not_missing", schema::one_or_list(schema::string(), {})},
          {"case_sensitive", schema::boolean()},
          {"has_totals", schema::boolean()}};
}

MissingCells::MissingCells(const Json& reading) {
  const Json::List usual{"NA", "N/A", "#N/A", "#NA", "<NA>", "NaN", "-NaN", "NULL", "\\N"};
  Json::List all = items_of(reading["missing"]);
  all.insert(all.end(), usual.begin(), usual.end());
  for (const Json& item : all) {
    const std::string word = item.kind() == Json::Kind::string ? item.string() : to_string(item);
    if (const auto number = data::parse_number(word, '.'); number && number->unit.empty())
      numbers_.push_back(number->value);
    if (words_.emplace_back(folded(word)).empty()) continue;
    const auto first = static_cast<unsigned char>(words_.back()[0]);
    first_bytes_.set(first).set(static_cast<unsigned char>(word[0]));
    if (first >= 'a' && first <= 'z') first_bytes_.set(first - ('a' - 'A'));
  }
  for (const std::string& word : strings_of(reading["not_missing"])) std::erase(words_, folded(word));
}

bool MissingCells::has(double number) const { return std::ranges::count(numbers_, number) > 0; }

bool MissingCells::has_word(std::string_view cell) const {
  // Most cells that come here are negative numbers, which need no folding to be told from "-NaN".
  if (cell.size() > 1 && cell[0] == '-' && cell[1] >= '0' && cell[1] <= '9' && numbers_.empty()) return false;
  return std::ranges::count(words_, folded(cell)) > 0;
}

Habits Habits::from_json(const Json& reading) {
  Habits habits;
  if (reading.is_null()) return habits;
  if (!reading["decimal"].is_null()) habits.decimal = reading["decimal"].string() == "," ? ',' : '.';
  if (!reading["date_order"].is_null()) {
    habits.date_order = static_cast<data::DateOrder>(
        std::ranges::find(date_orders, reading["date_order"].string()) - date_orders.begin());
  }
  return habits;
}

CsvFile::CsvFile(const std::filesystem::path& path, const Json& reading, const Json& as_trained)
    : table(data::read_csv(path, csv_options(reading, as_trained))),
      rows(table.size()),
      columns(column_finder(table.names())),
      meanings(inherited_keys(reading, as_trained)),
      missing(meanings),
      is_case_sensitive(meanings.contains("case_sensitive") && meanings["case_sensitive"].boolean()),
      stated(Habits::from_json(reading)) {
  // A file with another separator was saved somewhere else, where the habits may differ.
  if (!as_trained.is_null() && as_trained["separator"].string() == std::string(1, table.separator()))
    shown = Habits::from_json(as_trained);
  may_group_with_points = table.separator() == ';' || Habits::from_json(as_trained).decimal == ',';
  if (reading["header"].is_null() && table.header_line() > 0 && looks_like_data(table.names())) {
    fail(
        "'{}', line {}: numbers stand where the columns' names belong; set data.header to false if the file "
        "has no names, or else to their line",
        table.source(), table.header_line());
  }
  if (table.is_windows_1252()) {
    warnings.push_back(
        text("'{}' is not UTF-8, and is read as Windows-1252; if it is not that, save it as UTF-8",
             table.source()));
  }
  const Json& has_totals = reading["has_totals"];
  const auto is_stated = [&] { return !has_totals.is_null() && rows == table.size(); };
  while (rows > 0 && (is_stated() ? has_totals.boolean() : is_row_of_totals(table, rows - 1))) {
    warnings.push_back(
        text("'{}', line {}: a row of totals is left out; if it is data, set data.has_totals to false",
             table.source(), table.line(--rows)));
  }
}

std::size_t CsvFile::position_of(const std::string& name, std::string_view remedy) const {
  if (const std::optional<std::size_t> position = columns.find(name)) return *position;
  const std::optional<std::string> nearest = nearest_name(name, table.names());
  const char* other_cause = table.names().size() == 1 ? "; if that is several, set data.separator" : "";
  fail("'{}' has no column {}{}{}; its columns{} are: {}{}", table.source(), excerpt(name), remedy,
       nearest ? text(" (the nearest is {})", excerpt(*nearest)) : "",
       table.header_line() > 1 ? text(", from line {} (data.header),", table.header_line()) : "",
       list_names(table.names()), other_cause);
}

Json CsvFile::reading() const {
  Json found =
      Json::Object{{"separator", std::string(1, table.separator())}, {"header", table.header_line() > 0}};
  if (const auto decimal = stated.decimal ? stated.decimal : shown.decimal)
    found.slot("decimal") = std::string(1, *decimal);
  if (const auto order = stated.date_order ? stated.date_order : shown.date_order)
    found.slot("date_order") = date_orders.at(static_cast<std::size_t>(*order));
  for (const auto& [key, words] : meanings.object()) found.slot(key) = words;
  return found;
}

}  // namespace reel::experiment
