#pragma once

#include <cstddef>
#include <utility>

#include "reel/core/pool.hpp"

namespace reel::detail {

/// A list whose first few elements need no allocation. Walking a long tape is mostly waiting for memory, so a
/// node should be one block.
template <class T, std::size_t inline_size>
class ShortList {
 public:
  ShortList() = default;
  explicit ShortList(std::size_t size) { assign(size); }

  /// Makes an empty list `size` elements long. Those of a plain type have no value yet.
  void assign(std::size_t size) {
    size_ = size;
    if (size > inline_size) many_.resize(size);
  }

  std::size_t size() const { return size_; }
  T* data() { return size_ > inline_size ? many_.data() : few_; }
  const T* data() const { return size_ > inline_size ? many_.data() : few_; }
  T& operator[](std::size_t i) { return data()[i]; }
  const T& operator[](std::size_t i) const { return data()[i]; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }

 private:
  std::size_t size_ = 0;
  T few_[inline_size];
  PoolVector<T> many_;
};

}  // namespace reel::detail
