#pragma once

#include <memory>
#include <unordered_map>

namespace reel::inspect {

/// A copy of `handle` that all the checkers of this thread share. Each can then tell, by its being the last
/// handle, that the program has dropped the thing at `address`.
template <class Handle>
std::shared_ptr<const Handle> shared_hold(const void* address, const Handle& handle) {
  thread_local std::unordered_map<const void*, std::weak_ptr<const Handle>> holds;
  thread_local std::size_t size_to_purge_at = 0;
  if (holds.size() > size_to_purge_at) {
    std::erase_if(holds, [](const auto& entry) { return entry.second.expired(); });
    size_to_purge_at = 2 * holds.size() + 64;
  }
  std::weak_ptr<const Handle>& known = holds[address];
  std::shared_ptr<const Handle> hold = known.lock();
  if (!hold) known = hold = std::make_shared<const Handle>(handle);
  return hold;
}

}  // namespace reel::inspect
