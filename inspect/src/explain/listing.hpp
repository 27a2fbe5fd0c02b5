#pragma once

#include <map>
#include <set>
#include <string>

#include "explain/trace.hpp"

namespace reel::inspect {

/// The lines of the user's program that an explanation shows.
class Listing {
 public:
  Listing() = default;
  /// Takes those near the `used` ones, from `script` or from the source files that can be read.
  Listing(const std::set<Line>& used, std::string_view script);

  const std::map<Line, std::string>& lines() const { return lines_; }
  /// How many lines the statement that starts here has; 0 if it is not listed.
  int length_at(const Line& line) const;
  /// "line 3: y = x * w", on one line; empty if the line is not known.
  std::string quote(const Line& line) const;

 private:
  std::map<Line, std::string> lines_;
};

/// Valid UTF-8 without control characters, whatever a name or a line held.
std::string printable(std::string_view words);

}  // namespace reel::inspect
