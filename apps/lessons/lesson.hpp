#pragma once

// How the lessons print, and judge their exercises.

#include <exception>
#include <iostream>
#include <sstream>
#include <string>

#include "reel/autograd/autograd.hpp"
#include "reel/inspect/checker.hpp"

namespace lesson {

template <class Value>
void write(std::ostream& out, const Value& value) {
  out << value;
}

/// On one line, and with only the numbers.
inline void write(std::ostream& out, const reel::Tensor& x) {
  if (!x.defined()) return write(out, "None");
  if (x.dim() == 0) return write(out, x.item<double>() + 0.0);  // the sum turns -0 into 0
  out << '[';
  for (int i = 0; i < x.size(0); ++i) write(out << (i > 0 ? ", " : ""), x.detach().select(0, i));
  out << ']';
}

/// The parts as one string. Numbers get four digits, on which all processors agree.
template <class... Parts>
std::string join(const Parts&... parts) {
  std::ostringstream out;
  out.precision(4);
  (write(out, parts), ...);
  return out.str();
}

/// The last space within the width that is outside all brackets; 0 if the line needs no break, or has none.
inline std::size_t place_to_break(const std::string& line) {
  constexpr std::size_t width = 100;
  if (line.size() <= width) return 0;
  std::size_t place = 0;
  int depth = 0;
  for (std::size_t i = line.find_first_not_of(' '); i <= width; ++i) {
    depth += (line[i] == '[' ? 1 : 0) - (line[i] == ']' ? 1 : 0);
    if (line[i] == ' ' && depth == 0) place = i;
  }
  return place;
}

/// Prints the parts as a line, which is broken between words if it is long.
template <class... Parts>
void say(const Parts&... parts) {
  std::string rest = join(parts...);
  while (const std::size_t place = place_to_break(rest)) {
    std::cout << rest.substr(0, place) << '\n';
    rest.replace(0, place, " ");
  }
  std::cout << rest << '\n';
}

/// Without the file and line, which change as a lesson is edited.
inline void say_finding(const reel::inspect::Finding& finding) {
  say("checker: ", finding.rule, ": ", finding.what);
  say("remedy: ", finding.remedy);
}

/// Whether they have one shape, and each number of the answer is within a thousandth of the expected one.
inline bool matches(const reel::Tensor& answer, const reel::Tensor& expected) {
  if (!answer.defined() || answer.shape() != expected.shape()) return false;
  return allclose(answer.detach().to(expected.dtype()), expected.detach(), {.rtol = 1e-3, .atol = 1e-12});
}

/// What is wrong with the answer to an exercise; empty if nothing is.
using Hint = std::string;

inline void grade(Hint (*check_exercise)()) {
  Hint hint;
  try {
    hint = check_exercise();
  } catch (const std::exception& error) {
    hint = join("Your code threw an error: ", error.what());
  }
  say(hint.empty() ? "Exercise: right." : "Exercise: not yet. ", hint);
}

}  // namespace lesson
