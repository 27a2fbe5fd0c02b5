#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <string>
#include <vector>

namespace reel {

/// The most dimensions that a tensor can have.
inline constexpr int max_rank = 8;

/// Any integer type but bool, so that `keepdim` is never taken for a dimension.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool>;

/// Up to eight integers, stored inline: a shape, its strides, or a choice of dimensions.
class Dims {
 public:
  /// Takes any integer, so that `{v.size(), 3}` does not narrow.
  struct Entry {
    template <Integer I>
    constexpr Entry(I number) : value(static_cast<std::int64_t>(number)) {}
    std::int64_t value;
  };

  constexpr Dims() = default;
  template <Integer I>
  constexpr Dims(I only) : values_{static_cast<std::int64_t>(only)}, size_(1) {}
  constexpr Dims(std::initializer_list<Entry> entries) {
    for (const Entry entry : entries) push_back(entry.value);
  }
  template <Integer I>
  Dims(const std::vector<I>& values) {
    for (const I value : values) push_back(static_cast<std::int64_t>(value));
  }
  /// `count` copies of `value`.
  static constexpr Dims filled(int count, std::int64_t value) {
    Dims dims;
    for (int i = 0; i < count; ++i) dims.push_back(value);
    return dims;
  }

  constexpr int size() const { return size_; }
  constexpr bool empty() const { return size_ == 0; }
  constexpr std::int64_t& operator[](std::int64_t i) { return values_[i]; }
  constexpr std::int64_t operator[](std::int64_t i) const { return values_[i]; }
  constexpr std::int64_t back() const { return values_[size_ - 1]; }
  constexpr std::int64_t* begin() { return values_; }
  constexpr std::int64_t* end() { return values_ + size_; }
  constexpr const std::int64_t* begin() const { return values_; }
  constexpr const std::int64_t* end() const { return values_ + size_; }

  constexpr void push_back(std::int64_t value) {
    if (size_ == max_rank) refuse_more();
    values_[size_++] = value;
  }
  void insert(int position, std::int64_t value);
  void erase(int position);
  /// The entries from `first` up to, and without, `last`.
  Dims slice(int first, int last) const;

  /// The number of elements in a tensor of this shape.
  constexpr std::int64_t numel() const {
    std::uint64_t product = 1;  // unsigned, since [huge, huge, 0] is a valid shape
    for (const std::int64_t value : *this) product *= static_cast<std::uint64_t>(value);
    return static_cast<std::int64_t>(product);
  }

  friend constexpr bool operator==(const Dims& a, const Dims& b) {
    if (a.size_ != b.size_) return false;
    for (int i = 0; i < a.size_; ++i) {
      if (a[i] != b[i]) return false;
    }
    return true;
  }

 private:
  [[noreturn]] static void refuse_more();

  std::int64_t values_[max_rank] = {};
  int size_ = 0;
};

/// The size of each dimension.
using Shape = Dims;
/// For each dimension, the elements from one position to the next.
using Strides = Dims;

/// A height and a width; one number stands for both.
struct Size2d {
  template <Integer I>
  constexpr Size2d(I both) : Size2d(both, both) {}
  constexpr Size2d(Dims::Entry rows, Dims::Entry columns) : height(rows.value), width(columns.value) {}
  friend constexpr bool operator==(const Size2d&, const Size2d&) = default;

  std::int64_t height;
  std::int64_t width;
};

/// "[2, 3]"
std::string to_string(const Dims& dims);
std::string to_string(const Size2d& size);
std::ostream& operator<<(std::ostream& out, const Dims& dims);

}  // namespace reel
