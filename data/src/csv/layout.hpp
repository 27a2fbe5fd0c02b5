#pragma once

#include <cstddef>
#include <string_view>

// What the first records tell of a table. Messages go on from the file's name.

namespace reel::data {

/// The one that cuts most of them into equal numbers of cells. `option` is the name that settles a tie.
char guess_separator(std::string_view text, std::string_view option);

/// The offset of the columns' names, below any titles; the text's size if it is blank.
std::size_t find_header(std::string_view text, char separator);

/// The offset of the first row of a table without names, where only a narrower row is a title.
std::size_t find_first_row(std::string_view text, char separator);

}  // namespace reel::data
