#pragma once

#include <cstdint>
#include <utility>

#include "reel/core/array.hpp"

namespace reel {
namespace detail {

[[noreturn]] void refuse_accessor_index(std::int64_t index, std::int64_t size);

/// What is left of an Accessor after some of its indices.
template <class T, int rank>
struct AccessorPart {
  T* data;
  const std::int64_t* sizes;
  const std::int64_t* strides;

  decltype(auto) operator[](std::int64_t index) const {
    if (index < 0 || index >= sizes[0]) refuse_accessor_index(index, sizes[0]);
    if constexpr (rank == 1) {
      return data[index * strides[0]];
    } else {
      return AccessorPart<T, rank - 1>{data + index * strides[0], sizes + 1, strides + 1};
    }
  }
};

}  // namespace detail

/// The elements of a tensor as nested arrays, with no op for each access. It keeps the memory alive. The tape
/// does not see writes through it.
template <class T, int rank>
class Accessor {
  static_assert(rank >= 1, "a 0-d tensor has item() for this");

 public:
  Accessor(Array array, T* data) : array_(std::move(array)), data_(data) {}

  /// The tensor's.
  const Shape& shape() const { return array_.shape(); }

  /// Throws Error for an index out of range.
  decltype(auto) operator[](std::int64_t index) const {
    return detail::AccessorPart<T, rank>{data_, array_.shape().begin(), array_.strides().begin()}[index];
  }

 private:
  Array array_;
  T* data_;
};

}  // namespace reel
