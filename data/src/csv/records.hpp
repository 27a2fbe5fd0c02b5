#pragma once

#include <cstddef>
#include <string_view>

#include "reel/data/csv.hpp"

namespace reel::data {

struct RecordEnd {
  /// Where the next record starts; after a fault, where the cell at fault does.
  std::size_t offset;
  /// What is wrong with the cell that follows those of the row.
  const char* fault = nullptr;
};

/// Takes all the cells of the record at `offset`.
RecordEnd split_record(std::string_view text, std::size_t offset, char separator, CsvRow& row);

/// The offset after the line end at `offset`, or the text's size.
std::size_t after_line_end(std::string_view text, std::size_t offset);

/// How many of its cells hold more than spaces.
std::size_t count_filled(const CsvRow& row);

}  // namespace reel::data
