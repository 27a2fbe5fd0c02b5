#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <type_traits>

#include "reel/core/half.hpp"

namespace reel {

/// The type of a tensor's elements.
enum class DType : std::uint8_t { bool_, uint8, int8, int32, int64, float16, bfloat16, float32, float64 };

// Their short names.
inline constexpr DType bool_ = DType::bool_;  // NOLINT(readability-identifier-naming): bool is a keyword
inline constexpr DType uint8 = DType::uint8;
inline constexpr DType int8 = DType::int8;
inline constexpr DType int32 = DType::int32;
inline constexpr DType int64 = DType::int64;
inline constexpr DType float16 = DType::float16;
inline constexpr DType bfloat16 = DType::bfloat16;
inline constexpr DType float32 = DType::float32;
inline constexpr DType float64 = DType::float64;

/// True for float16, bfloat16, float32 and float64.
constexpr bool is_floating_point(DType dtype) { return dtype >= float16; }

/// The bytes that one element takes.
constexpr std::int64_t element_size(DType dtype) {
  constexpr std::int64_t sizes[] = {1, 1, 1, 4, 8, 2, 2, 4, 8};
  return sizes[static_cast<int>(dtype)];
}

/// The smallest dtype that stands for both, as `torch.promote_types` gives it.
constexpr DType promote_types(DType a, DType b) {
  const DType low = a < b ? a : b;
  const DType high = a < b ? b : a;
  if (low == float16 && high == bfloat16) return float32;
  if (low == uint8 && high == int8) return int32;  // PyTorch's answer is int16, which reel lacks
  return high;
}

/// Whether some dtype's elements are laid out as the C++ type T.
template <class T>
inline constexpr bool has_dtype =
    std::is_same_v<T, bool> || std::is_same_v<T, std::uint8_t> || std::is_same_v<T, Float16> ||
    std::is_same_v<T, BFloat16> || std::is_same_v<T, float> || std::is_same_v<T, double> ||
    (std::is_integral_v<T> && std::is_signed_v<T> && !std::is_same_v<T, short>);

/// The dtype whose elements are laid out as the C++ type T.
template <class T>
constexpr DType dtype_of() {
  static_assert(has_dtype<T>, "no dtype has elements of this type");
  if (std::is_same_v<T, bool>) return bool_;
  if (std::is_same_v<T, std::uint8_t>) return uint8;
  if (std::is_same_v<T, Float16>) return float16;
  if (std::is_same_v<T, BFloat16>) return bfloat16;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? float32 : float64;
  if (sizeof(T) == 1) return int8;
  return sizeof(T) == 4 ? int32 : int64;
}

/// PyTorch's name without its prefix: "float32", "bool".
std::string to_string(DType dtype);
std::ostream& operator<<(std::ostream& out, DType dtype);

}  // namespace reel
