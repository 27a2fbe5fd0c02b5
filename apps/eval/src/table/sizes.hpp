#pragma once

#include "arguments.hpp"
#include "reel/autograd/ops/functional/convolution.hpp"
#include "reel/core/fail.hpp"

namespace reel::eval {

/// The arguments of one op that are an int, or a list of one for each axis.
struct Sizes {
  const Arguments& a;
  const char* op;

  std::int64_t one(int i) const {
    const Dims sizes = a.dims(i);
    if (sizes.size() != 1) fail("{}: expected one int for the length, got {}", op, sizes);
    return sizes[0];
  }
  Size2d two(int i) const {
    const Dims sizes = a.dims(i);
    if (sizes.empty() || sizes.size() > 2)
      fail("{}: expected one or two ints for height and width, got {}", op, sizes);
    return {sizes[0], sizes.back()};
  }
  std::optional<std::int64_t> one_or_none(int i) const {
    return a.dims(i).empty() ? std::nullopt : std::optional(one(i));
  }
  std::optional<Size2d> two_or_none(int i) const {
    return a.dims(i).empty() ? std::nullopt : std::optional(two(i));
  }
  Padding named_padding(int i) const {
    return a.choice(i, op, {"same", "valid"}) == 0 ? Padding::same() : Padding::valid();
  }

  /// None keeps the input's size.
  Size2d output_size() const {
    if (!a[1].sequence()) return two(1);
    const Values& items = a[1].sequence()->items();
    const auto size = [&](int axis) {
      if (items.size() != 2 || !(items[axis].is_none() || is_integer(items[axis])))
        fail("{}: output_size is one int, or two that may each be None", op);
      return items[axis].is_none() ? a.input().size(axis - 2) : to_integer(items[axis]);
    };
    return {size(0), size(1)};
  }
};

}  // namespace reel::eval
