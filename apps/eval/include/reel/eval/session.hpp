#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <string_view>

#include "reel/core/device.hpp"
#include "reel/eval/syntax.hpp"
#include "reel/inspect/checker.hpp"

// The ways to run programs: one whole, line by line, or one for each line of JSON.

namespace reel::eval {

/// What a program can reach besides its variables.
struct Environment {
  /// Where `print` writes.
  std::ostream* out;
  /// Of new tensors that name none.
  Device device = {};
};

/// Runs a program, and prints its last statement's value unless that is None. Throws Unsupported or
/// Error, with the line.
void run_program(std::string_view source, const Environment& environment);

/// Runs each statement as soon as it is whole, prints its value, and goes on after an error. With
/// `is_interactive`, prompts go to `errors` and a blank line ends a block. Returns whether all succeeded.
bool run_calculator(std::istream& in, std::ostream& errors, const Environment& environment,
                    bool is_interactive);

/// `{"value": ...}` or `{"error": ..., "kind": ...}` for a program that starts with no variables and seed 0.
/// With `check`, a Checker of its own watches the program, and the answer has its "findings" too.
std::string answer(std::string_view source, const Environment& environment,
                   const std::optional<inspect::CheckOptions>& check = {});
/// Writes and flushes an answer for each line `{"program": "..."}`.
void serve_jsonl(std::istream& requests, std::ostream& answers, const Environment& environment,
                 const std::optional<inspect::CheckOptions>& check = {});

}  // namespace reel::eval
