#pragma once

#include <cstdint>
#include <string>
#include <type_traits>

#include "reel/core/dtype.hpp"

namespace reel {

/// A C++ type that can stand for one element.
template <class T>
concept Number = std::is_arithmetic_v<T> || has_dtype<std::remove_const_t<T>>;

/// One number that remembers its kind, as a Python number does: bool, integer or floating-point.
class Scalar {
 public:
  template <Number T>
  constexpr Scalar(T value) {
    if constexpr (std::is_integral_v<T>) {
      dtype_ = std::is_same_v<T, bool> ? bool_ : int64;
      integer_ = static_cast<std::int64_t>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number
    } else {
      real_ = static_cast<double>(value);
    }
  }

  /// bool, int64 or float64.
  constexpr DType dtype() const { return dtype_; }
  /// False for a bool or an integer.
  constexpr bool is_floating_point() const { return dtype_ == float64; }

  /// The number, cast to T.
  template <Number T>
  constexpr T to() const {
    using Via = std::conditional_t<std::is_arithmetic_v<T>, T, float>;
    return T(is_floating_point() ? static_cast<Via>(real_) : static_cast<Via>(integer_));
  }

 private:
  double real_ = 0;
  std::int64_t integer_ = 0;
  DType dtype_ = float64;
};

/// The number as text, for messages.
std::string to_string(const Scalar& value);

}  // namespace reel
