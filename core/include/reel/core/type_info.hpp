#pragma once

#include <cstdint>

#include "reel/core/dtype.hpp"

namespace reel {

/// The limits of a floating-point dtype.
struct FloatInfo {
  int bits;
  double eps;  ///< from 1 to the next value
  double max;
  double min;         ///< the lowest: -max
  double tiny;        ///< the smallest normal value above 0
  double resolution;  ///< the smallest power of ten that the digits resolve
};

/// The limits of an integer dtype.
struct IntegerInfo {
  int bits;
  std::int64_t max;
  std::int64_t min;
};

/// Throws Error for a dtype that is not floating-point.
FloatInfo finfo(DType dtype = float32);
/// Throws Error for a dtype that is no integer.
IntegerInfo iinfo(DType dtype);

}  // namespace reel
