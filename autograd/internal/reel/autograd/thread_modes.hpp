#pragma once

#include <memory>

#include "reel/autograd/observer.hpp"

namespace reel::detail {

class CastCache;

struct AutocastMode {
  bool enabled = false;
  DType dtype = float16;  ///< of the 16-bit ops
};

struct ThreadModes {
  bool grad_enabled = true;
  bool in_backward = false;
  AutocastMode autocast = {};
  const ObserverScope* observers = nullptr;  ///< the innermost
};
inline constinit thread_local ThreadModes modes;

/// Puts the thread's modes back at the end of the scope.
class RestoreModes {
 public:
  RestoreModes() = default;
  RestoreModes(const RestoreModes&) = delete;
  RestoreModes& operator=(const RestoreModes&) = delete;
  ~RestoreModes() { modes = before_; }

 private:
  ThreadModes before_ = modes;
};

/// Until the end of the scope, ops are neither recorded, observed nor cast.
class Unwatched : RestoreModes {
 public:
  [[nodiscard]] Unwatched() { modes = {.grad_enabled = false}; }
};

/// Sets the thread's autocast mode until the end of the scope. The outermost that casts keeps the weights'
/// casts.
class AutocastScope {
 public:
  [[nodiscard]] explicit AutocastScope(AutocastMode mode);
  AutocastScope(const AutocastScope&) = delete;
  AutocastScope& operator=(const AutocastScope&) = delete;
  ~AutocastScope();

 private:
  AutocastMode outer_;
  std::unique_ptr<CastCache> own_cache_;
};

/// Turns casting off until the end of the scope, if the condition holds.
class AutocastOff {
 public:
  [[nodiscard]] explicit AutocastOff(bool condition = true) {
    modes.autocast.enabled = was_enabled_ && !condition;
  }
  AutocastOff(const AutocastOff&) = delete;
  AutocastOff& operator=(const AutocastOff&) = delete;
  ~AutocastOff() { modes.autocast.enabled = was_enabled_; }

 private:
  bool was_enabled_ = modes.autocast.enabled;
};

/// The modes in which gradients are computed, until the end of the scope.
class BackwardModes {
 public:
  [[nodiscard]] explicit BackwardModes(bool create_graph) {
    modes.grad_enabled = create_graph;
    modes.autocast.enabled = false;  // a gradient is computed in the dtypes of its op
    modes.in_backward = true;
  }

 private:
  RestoreModes restore_;
};

inline bool is_observed() { return modes.observers != nullptr; }

/// Calls `(observer.*callback)(arguments...)` on each of the thread's observers. Check `is_observed` first,
/// so that an unobserved thread builds no event.
template <class Callback, class... Arguments>
void notify(Callback callback, const Arguments&... arguments) {
  const ObserverScope* scope = modes.observers;
  const Unwatched unwatched;
  for (; scope; scope = scope->outer()) (scope->observer().*callback)(arguments...);
}

/// False while an observer wants to see each layer's own ops.
inline bool fusion_is_allowed() {
  for (const ObserverScope* scope = modes.observers; scope; scope = scope->outer()) {
    if (!scope->observer().allows_fusion()) return false;
  }
  return true;
}

}  // namespace reel::detail
