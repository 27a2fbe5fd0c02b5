#include "checker/notes.hpp"

#include "checker/rule.hpp"
#include "checker/shared_hold.hpp"

namespace reel::inspect {

const Note& Notes::of(const Tensor& tensor) const {
  static const Note none;
  if (!tensor.defined()) return none;
  const auto found = entries_.find(tensor.array().storage().get());
  return found == entries_.end() ? none : found->second.note;
}

Note& Notes::edit(const Tensor& tensor) {
  constexpr std::size_t spare_entries = 64;
  constexpr std::size_t spare_bytes = std::size_t{4} << 20;
  if (entries_.size() > 2 * entries_after_purge_ + spare_entries || bytes_since_purge_ > spare_bytes) {
    std::erase_if(entries_, [](const auto& entry) { return (*entry.second.storage)->has_one_owner(); });
    entries_after_purge_ = entries_.size();
    bytes_since_purge_ = 0;
  }
  const Ref<Storage>& storage = tensor.array().storage();
  Entry& entry = entries_[storage.get()];
  if (!entry.storage) {
    entry.storage = shared_hold(storage.get(), storage);
    bytes_since_purge_ += storage->nbytes();
  }
  return entry.note;
}

void Notes::op_end(const OpEvent& event) {
  if (!event.in_place || event.outputs.empty()) return;
  if (!is_one_of(event.op, {"copy_", "fill_", "uniform_", "normal_", "bernoulli_"})) return;
  const Tensor& written = event.outputs[0];
  const Ref<Storage>& storage = written.array().storage();
  if (std::cmp_equal(written.numel() * written.element_size(), storage->nbytes()))
    entries_.erase(storage.get());
}

}  // namespace reel::inspect
