#include "tape/observed_pass.hpp"

namespace reel::detail {

void ObservedPass::begin() const {
  const ObserverScope* scope = modes.observers;
  try {
    const Unwatched unwatched;
    for (; scope; scope = scope->outer()) scope->observer().pass_begin(event_);
  } catch (...) {
    end(scope->outer());
    throw;
  }
}

void ObservedPass::end(const ObserverScope* first_untold) const noexcept {
  const ObserverScope* scope = modes.observers;
  const Unwatched unwatched;
  for (; scope != first_untold; scope = scope->outer()) {
    try {
      scope->observer().pass_end(event_);
    } catch (...) {  // NOLINT(bugprone-empty-catch): the pass's own exception may be on its way
    }
  }
}

}  // namespace reel::detail
