#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "reel/core/array.hpp"
#include "reel/kernels/arguments.hpp"

// Convolution in 8-bit integers, which only the CPU has. A linear layer is one on images of a single pixel.
// Sums are exact, and what follows them rounds alike everywhere, so all targets give the same bits.

namespace reel::kernels {

/// The byte q stands for (q - zero_point) * scale.
struct ByteScale {
  float scale = 1;
  std::int32_t zero_point = 0;
};

/// How many inputs share a 32-bit word, which one instruction multiplies with as many weights and sums.
enum class Int8Words : std::uint8_t {
  pairs = 2,  ///< of 16 bits, for any target; AVX2's product of bytes would saturate
  quads = 4   ///< of bytes, for AVX-512 VNNI alone
};

/// The faster of those that the SIMD target in use can take.
Int8Words best_int8_words();

/// Weights are packed in blocks of so many filters.
inline constexpr std::int64_t int8_block = 16;

/// A layer's weights in the order in which the kernel reads them, with all else that no input changes.
struct Int8Filters {
  /// Of the weight: [filters, channels of a group, height, width].
  Shape shape;
  Convolution convolution;
  ByteScale input;
  Int8Words words = Int8Words::pairs;
  /// A window is read in segments that are dense in memory: its rows, or its taps where these have gaps.
  std::int64_t segments = 0;
  std::int64_t words_per_segment = 0;
  /// int8 [groups, blocks, segments * words_per_segment, int8_block, words], padded with zeros.
  Array weights;
  // [groups, blocks * int8_block]. An output is (sum - offset) * scale + bias.
  std::vector<std::int32_t> offsets;
  std::vector<float> scales;
  std::vector<float> biases;
};

/// From an int8 weight on the CPU, and a scale and a bias for each filter. Scales are positive. Gives nothing
/// if some input could overflow a sum, which takes over 65,000 weights in a filter.
std::optional<Int8Filters> pack_int8_filters(const Array& weight, std::span<const float> scales,
                                             std::span<const float> biases, const Convolution& convolution,
                                             ByteScale input, Int8Words words);

/// What follows a convolution before its result is stored.
struct Int8Ending {
  bool relu = false;
  /// Max pooling over windows that neither overlap nor leave gaps.
  Size2d pool = 1;
  /// For a uint8 result.
  ByteScale output = {};
};

/// `input` is uint8 and `out` is float32 or uint8; both are dense and channels-last.
void int8_conv2d(const Array& out, const Array& input, const Int8Filters& filters, const Int8Ending& ending);

/// From dense float32 to uint8 of the same layout. Returns false if it has met NaN.
bool quantize_to_bytes(const Array& out, const Array& input, ByteScale scale);

}  // namespace reel::kernels
