#pragma once

#include "explain/trace.hpp"
#include "reel/core/generator.hpp"
#include "reel/inspect/explain.hpp"

namespace reel::inspect {

/// Checks each leaf that `pass` reached, by running `function` again with one element moved. The checks come
/// without names. `random` is the generator's state before the first run.
std::vector<LeafCheck> check_by_differences(const std::function<Tensor()>& function, const Trace& trace,
                                            const Pass& pass, const RandomState& random);

}  // namespace reel::inspect
