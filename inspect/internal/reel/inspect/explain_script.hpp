#pragma once

#include <string_view>

#include "reel/inspect/explain.hpp"

namespace reel::inspect {

/// `explain` for an interpreter, whose `run` starts afresh each time and calls `at_script_line`. `last_value`
/// says what the program ends in, such as "a list", when `run` gives no tensor.
Explanation explain_script(const std::function<Tensor()>& run, std::string_view source,
                           const std::string& last_value, const ExplainOptions& options);

}  // namespace reel::inspect
