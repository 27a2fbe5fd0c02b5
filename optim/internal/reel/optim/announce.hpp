#pragma once

#include <span>

#include "reel/autograd/timing.hpp"

namespace reel::detail {

/// Tells the observers of what is about to be done. A profiler times it, under `name`, while the result
/// lives.
inline Section announce(OptimizerEvent::Kind kind, const char* name, std::span<const Tensor> parameters,
                        Site site, double limit = 0) {
  if (is_observed()) notify(&Observer::optimizer, OptimizerEvent{kind, parameters, site, limit});
  return {SectionKind::optimizer, name, parameters};
}

}  // namespace reel::detail
