#pragma once

#include <cstdint>
#include <span>

#include "reel/kernels/int8.hpp"

namespace reel::kernels::cpu {

/// Some pixels of an int8 convolution's result, for some filters of one group.
struct Int8Product {
  /// Padded images, as `words` has them. The last word of a segment may reach beyond it, and meets zeros.
  const std::uint8_t* input;
  // A segment starts at the sum of three distances in bytes: one for the pixel, one for the window among
  // those that the pixel pools, and one of its own.
  std::span<const std::int64_t> pixels;
  std::span<const std::int64_t> windows;
  std::span<const std::int64_t> segments;

  const Int8Filters* filters;
  /// The first one's place among the padded columns of `filters`: a multiple of int8_block.
  std::int64_t first_column;
  std::int64_t columns;
  const Int8Ending* ending;

  /// Where the first result goes; one of the two is null.
  float* floats;
  std::uint8_t* bytes;
  /// In elements, from a pixel's results to the next one's.
  std::int64_t out_stride;
};

void multiply_int8(const Int8Product& product);

/// Returns false if it has met NaN.
bool quantize_run(std::uint8_t* out, const float* values, std::int64_t count, ByteScale scale);

}  // namespace reel::kernels::cpu
