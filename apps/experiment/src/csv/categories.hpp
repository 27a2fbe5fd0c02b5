#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

#include "csv/columns.hpp"

namespace reel::experiment {

/// The different spellings in a run of a column's rows, numbered as they come.
class Spellings {
 public:
  struct Entry {
    std::string text;
    std::int64_t count = 0;
  };

  /// Returns its number.
  std::size_t add(std::string_view cell);
  const std::deque<Entry>& entries() const { return entries_; }

 private:
  std::deque<Entry> entries_;
  std::unordered_map<std::string_view, std::size_t> numbers_;
};

/// Gives the column its categories. Its values, which are the numbers of `runs` of `run_size` rows each,
/// become places among them.
void gather_categories(Column& column, std::span<const Spellings> runs, std::size_t run_size,
                       bool is_case_sensitive);

/// Makes a category of each different number.
void numbers_to_categories(Column& column);

}  // namespace reel::experiment
