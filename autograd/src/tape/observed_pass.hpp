#pragma once

#include "reel/autograd/thread_modes.hpp"

namespace reel::detail {

/// Tells the thread's observers that a pass backward begins and, at the end of the scope, that it has ended.
class ObservedPass {
 public:
  [[nodiscard]] explicit ObservedPass(const PassEvent& event) : event_(event) {
    if (is_observed()) notify(&Observer::pass_begin, event_);
  }
  ObservedPass(const ObservedPass&) = delete;
  ObservedPass& operator=(const ObservedPass&) = delete;
  ~ObservedPass() {
    try {
      if (is_observed()) notify(&Observer::pass_end, event_);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the pass's own exception may be on its way
    }
  }

 private:
  PassEvent event_;
};

}  // namespace reel::detail
