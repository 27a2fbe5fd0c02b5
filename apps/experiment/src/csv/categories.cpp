#include "csv/categories.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// Orders numbers by size, and before all text.
std::pair<double, std::string> sort_key(std::string key) {
  const std::optional<data::WrittenNumber> number = data::parse_number(key, '.');
  return {number && number->unit.empty() ? number->value : HUGE_VAL, std::move(key)};
}

}  // namespace

std::size_t Spellings::add(std::string_view cell) {
  auto found = numbers_.find(cell);
  if (found == numbers_.end()) {
    entries_.push_back({std::string(cell)});
    found = numbers_.emplace(entries_.back().text, entries_.size() - 1).first;
  }
  ++entries_[found->second].count;
  return found->second;
}

void gather_categories(Column& column, std::span<const Spellings> runs, std::size_t run_size,
                       bool is_case_sensitive) {
  struct Category {
    std::string_view name;
    std::int64_t count = 0;
    double place = 0;
  };
  struct Spelling {
    std::int64_t count = 0;
    Category* category = nullptr;
  };
  std::map<std::pair<double, std::string>, Category> categories;
  std::unordered_map<std::string_view, Spelling> spellings;
  for (const Spellings& run : runs) {
    for (const auto& [written, count] : run.entries()) {
      Spelling& spelling = spellings[written];
      if (!spelling.category) {
        auto key = sort_key(category_key(written, column.decimal));
        if (is_case_sensitive && !std::isfinite(key.first)) key.second.append(1, '\0').append(written);
        spelling.category = &categories[key];
      }
      spelling.count += count;
      if (spelling.count > spelling.category->count) *spelling.category = {written, spelling.count};
    }
  }
  for (auto& [order, category] : categories) {
    category.place = static_cast<double>(column.categories.size());
    // A name must give its key again without this file's decimal mark.
    const bool has_marks =
        std::isfinite(order.first) && category.name.find_first_of(".,") != std::string::npos;
    column.categories.emplace_back(has_marks ? order.second : category.name);
  }
  for (const auto& [written, spelling] : spellings) {
    if (written != spelling.category->name && !data::parse_number(written, column.decimal))
      column.merged.emplace_back(written);
  }
  std::ranges::sort(column.merged);
  std::vector<double> places;
  for (std::size_t row = 0; row < column.values.size(); ++row) {
    if (row % run_size == 0) {
      places.clear();
      for (const auto& entry : runs[row / run_size].entries())
        places.push_back(spellings[entry.text].category->place);
    }
    double& value = column.values[row];
    if (!std::isnan(value)) value = places[static_cast<std::size_t>(value)];
  }
}

void numbers_to_categories(Column& column) {
  const std::vector<double> numbers = distinct_values(column, column.values.size());
  for (const double number : numbers) column.categories.push_back(category_key(text("{}", number)));
  for (double& value : column.values) {
    if (!std::isnan(value))
      value = static_cast<double>(std::ranges::lower_bound(numbers, value) - numbers.begin());
  }
  column.kind = ColumnKind::category;
}

}  // namespace reel::experiment
