#pragma once

#include "reel/autograd/thread_modes.hpp"

namespace reel::inspect {

/// Until the end of the scope, ops are neither recorded, observed nor cast, as in an observer's callback.
class Unwatched : detail::RestoreModes {
 public:
  [[nodiscard]] Unwatched() { detail::modes = {.grad_enabled = false}; }
};

}  // namespace reel::inspect
