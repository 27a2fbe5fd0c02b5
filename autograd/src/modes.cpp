#include "reel/autograd/modes.hpp"

#include "reel/autograd/thread_modes.hpp"

namespace reel {

using detail::modes;

bool is_grad_enabled() { return modes.grad_enabled; }

GradMode::GradMode(bool enabled) : was_enabled_(std::exchange(modes.grad_enabled, enabled)) {}
GradMode::~GradMode() { modes.grad_enabled = was_enabled_; }

ObserverScope::ObserverScope(Observer& observer)
    : observer_(observer), outer_(std::exchange(modes.observers, this)) {}
ObserverScope::~ObserverScope() {
  const ObserverScope** link = &modes.observers;
  while (*link && *link != this) link = &(*link)->outer_;
  if (*link) *link = outer_;
}

}  // namespace reel
