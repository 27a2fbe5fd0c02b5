#pragma once

#include "reel/autograd/thread_modes.hpp"

namespace reel::detail {

/// Tells the thread's observers that a pass backward begins and, at the end of the scope, that it has ended.
class ObservedPass {
 public:
  [[nodiscard]] explicit ObservedPass(const PassEvent& event) : event_(event) {
    if (is_observed()) begin();
  }
  ObservedPass(const ObservedPass&) = delete;
  ObservedPass& operator=(const ObservedPass&) = delete;
  ~ObservedPass() {
    if (is_observed()) end(nullptr);
  }

 private:
  void begin() const;
  /// Tells the observers before that one.
  void end(const ObserverScope* first_untold) const noexcept;

  PassEvent event_;
};

}  // namespace reel::detail
