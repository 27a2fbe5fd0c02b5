#include "reel/autograd/timing.hpp"

#include <exception>

namespace reel::detail {
namespace {

template <class Visit>
void for_each_timer(const Visit& visit) {
  const ObserverScope* scope = modes.observers;
  const Unwatched unwatched;
  for (; scope; scope = scope->outer()) {
    if (auto* const timer = dynamic_cast<Timer*>(&scope->observer())) visit(*timer);
  }
}

}  // namespace

std::int64_t distinct_bytes(const Array& array) {
  auto bytes = static_cast<std::int64_t>(element_size(array.dtype()));
  for (int dim = 0; dim < array.rank(); ++dim) {
    if (array.stride(dim) != 0 || array.size(dim) == 0) bytes *= array.size(dim);
  }
  return bytes;
}

bool values_are_observed() {
  for (const ObserverScope* scope = modes.observers; scope; scope = scope->outer()) {
    if (!dynamic_cast<Timer*>(&scope->observer())) return true;
  }
  return false;
}

void Section::begin(SectionKind kind, const char* name, std::span<const Tensor> tensors) {
  for_each_timer([&](Timer& timer) { timer.section_begin(kind, name, tensors); });
  exceptions_at_begin_ = std::uncaught_exceptions();
}

void Section::end() const {
  std::exception_ptr first;
  for_each_timer([&](Timer& timer) {
    try {
      timer.section_end();
    } catch (...) {
      if (!first) first = std::current_exception();
    }
  });
  if (first && std::uncaught_exceptions() == exceptions_at_begin_) std::rethrow_exception(first);
}

}  // namespace reel::detail
