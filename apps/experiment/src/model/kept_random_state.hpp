#pragma once

#include "reel/core/generator.hpp"

namespace reel::experiment {

/// Puts the default generator back at the end of the scope: building a model draws weights.
class KeptRandomState {
 public:
  KeptRandomState() = default;
  KeptRandomState(const KeptRandomState&) = delete;
  KeptRandomState& operator=(const KeptRandomState&) = delete;
  ~KeptRandomState() { default_generator().set_state(state_); }

 private:
  RandomState state_ = default_generator().get_state();
};

}  // namespace reel::experiment
