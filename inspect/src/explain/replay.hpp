#pragma once

#include <functional>

#include "explain/trace.hpp"
#include "reel/core/generator.hpp"

namespace reel::inspect {

/// One element of a leaf, to be moved just before the run first reads it.
struct Nudge {
  const ReachedLeaf& leaf;
  std::int64_t element;
  double by;
};

struct Replayed {
  double value;  ///< of what the pass differentiates; NaN if the run did not get there
  double moved;  ///< the nudge, as the leaf's dtype rounded it
};

/// Runs the function again as far as the pass, with the same random numbers, and then undoes what it wrote.
Replayed replay(const std::function<Tensor()>& function, const Trace& trace, const Pass& pass,
                const RandomState& random, const Nudge* nudge);

}  // namespace reel::inspect
