#pragma once

#include "arguments.hpp"
#include "reel/autograd/ops/functional/losses.hpp"

namespace reel::eval {

/// A loss's `reduction`, which is argument `i`.
inline Reduction reduction(const Arguments& a, int i, const char* op) {
  return Reduction{a.choice(i, op, {"none", "mean", "sum", "batchmean"})};
}

}  // namespace reel::eval
