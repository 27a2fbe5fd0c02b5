#pragma once

#include "reel/eval/session.hpp"
#include "reel/inspect/explain.hpp"

namespace reel::eval {

/// Runs a program with seed 0, and explains its own passes and the one from its last value: that of its last
/// statement, or of the variable which that assigns. Throws Unsupported or Error.
inspect::Explanation explain_program(std::string_view source, const Environment& environment,
                                     const inspect::ExplainOptions& options = {});

}  // namespace reel::eval
