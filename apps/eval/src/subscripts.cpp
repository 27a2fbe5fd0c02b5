#include "subscripts.hpp"

#include <algorithm>

#include "arguments.hpp"
#include "nested_lists.hpp"
#include "reel/core/fail.hpp"

namespace reel::eval {
namespace {

Index to_index(const Value& value) {
  if (value.is_none()) return new_axis;
  if (value.as<Ellipsis>()) return ellipsis;
  if (const auto* slice = value.as<Slice>()) return *slice;
  if (const auto* x = value.as<Tensor>()) return *x;
  if (is_integer(value)) return to_integer(value);
  if (!value.sequence() && !is_bool(value)) {
    fail("a tensor's index is an int, a slice, None, ..., a list or a tensor, not {}", value.type_name());
  }
  const Tensor listed = to_tensor(value, {});
  return listed.numel() == 0 ? listed.to(int64) : listed;
}

/// PyTorch reads a short list as a tuple, unless it is all numbers.
bool is_several_indices(const Sequence& subscript) {
  if (subscript.kind() != Sequence::Kind::list) return true;
  return subscript.items().size() < 32 &&
         std::ranges::any_of(subscript.items(), [](const Value& item) { return !item.as<Scalar>(); });
}

std::vector<Index> to_indices(const Value& subscript) {
  if (!subscript.sequence() || !is_several_indices(*subscript.sequence())) return {to_index(subscript)};
  std::vector<Index> indices;
  for (const Value& item : subscript.sequence()->items()) indices.push_back(to_index(item));
  return indices;
}

std::size_t position_in(const Value& whole, const Value& subscript) {
  if (!is_integer(subscript) && !is_bool(subscript)) {
    fail("a {}'s index is an int, not {}", whole.type_name(), subscript.type_name());
  }
  const std::int64_t position = to_integer(subscript);
  const std::int64_t length = length_of(whole);
  if (position < -length || position >= length) {
    fail("index {} is out of range for a {} of {}", position, whole.type_name(), length);
  }
  return position < 0 ? position + length : position;
}

Value sliced(const Sequence& whole, const Slice& slice) {
  const std::int64_t length = std::ssize(whole.items());
  const std::int64_t step = std::clamp(slice.step.value_or(1), -length - 1, length + 1);
  if (step == 0) fail("a slice's step cannot be 0");
  const std::int64_t first = step > 0 ? 0 : -1;
  const std::int64_t last = first + length;
  const auto clipped = [&](std::optional<std::int64_t> bound, std::int64_t otherwise) {
    return bound ? std::clamp(*bound < 0 ? *bound + length : *bound, first, last) : otherwise;
  };
  const std::int64_t stop = clipped(slice.stop, step > 0 ? last : first);
  Values items;
  for (std::int64_t i = clipped(slice.start, step > 0 ? first : last); step > 0 ? i < stop : i > stop;
       i += step) {
    items.push_back(whole.items()[i]);
  }
  const bool is_named = whole.kind() == Sequence::Kind::values_and_indices;
  return make_sequence(is_named ? Sequence::Kind::tuple : whole.kind(), std::move(items));
}

}  // namespace

Value get_item(const Value& whole, const Value& subscript) {
  if (const auto* x = whole.as<Tensor>()) return index(*x, to_indices(subscript));
  if (whole.object()) return whole.object()->item(subscript);
  if (whole.string()) throw Unsupported("a subscript of a string is not supported");
  if (!whole.sequence()) fail("{} takes no subscript", whole.type_name());
  if (const auto* slice = subscript.as<Slice>()) return sliced(*whole.sequence(), *slice);
  return whole.sequence()->items()[position_in(whole, subscript)];
}

void set_item(const Value& whole, const Value& subscript, const Value& value) {
  if (const auto* x = whole.as<Tensor>()) {
    if (!is_operand(value))
      fail("cannot assign {} into a tensor; give a number or a tensor", value.type_name());
    index_put_(*x, to_indices(subscript), to_operand(value));
    return;
  }
  Sequence* list = whole.sequence();
  if (!list || list->kind() != Sequence::Kind::list) fail("cannot assign into {}", whole.type_name());
  if (subscript.as<Slice>()) throw Unsupported("assigning to a slice of a list is not supported");
  list->set(position_in(whole, subscript), value);
}

Slice make_slice(const Value& start, const Value& stop, const Value& step) {
  const auto bound = [](const Value& value) -> std::optional<std::int64_t> {
    if (value.is_none()) return {};
    if (!is_integer(value) && !is_bool(value)) fail("a slice takes ints or None, not {}", value.type_name());
    return to_integer(value);
  };
  return {bound(start), bound(stop), bound(step)};
}

}  // namespace reel::eval
