#pragma once

#include <string>
#include <vector>

namespace reel::experiment {

using TextRow = std::vector<std::string>;

/// A number for people: to so many digits, but with all those before the point.
std::string figure_text(double value, int digits = 4);

/// A line for each row, with the columns lined up.
std::string aligned(const std::vector<TextRow>& rows);

/// A line of CSV. Text that a spreadsheet would run as a formula gets an apostrophe before it.
std::string csv_line(const TextRow& cells);

}  // namespace reel::experiment
