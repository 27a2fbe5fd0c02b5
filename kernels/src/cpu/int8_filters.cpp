// Packing int8 weights, which happens once for a layer.

#include <algorithm>
#include <cstdlib>

#include "reel/core/geometry.hpp"
#include "reel/kernels/int8.hpp"

namespace reel::kernels {
namespace {

/// Puts a filter [channels, height, width] in its place, as [height, width, channels].
void pack_filter(Int8Filters& packed, std::int8_t* place, const Array& filter) {
  const auto word = static_cast<std::int64_t>(packed.words);
  const std::int64_t length = filter.numel() / packed.segments;
  const auto* values = filter.data<std::int8_t>();
  std::int64_t next = 0;
  for (std::int64_t y = 0; y < filter.size(1); ++y) {
    for (std::int64_t x = 0; x < filter.size(2); ++x) {
      for (std::int64_t channel = 0; channel < filter.size(0); ++channel, ++next) {
        const std::int64_t depth = next / length * packed.words_per_segment * word + next % length;
        place[depth / word * int8_block * word + depth % word] =
            values[channel * filter.stride(0) + y * filter.stride(1) + x * filter.stride(2)];
      }
    }
  }
}

}  // namespace

std::optional<Int8Filters> pack_int8_filters(const Array& weight, std::span<const float> scales,
                                             std::span<const float> biases, const Convolution& convolution,
                                             ByteScale input, Int8Words words) {
  const auto word = static_cast<std::int64_t>(words);
  const std::int64_t per_group = weight.size(0) / convolution.groups;
  const std::int64_t blocks = ceil_div(per_group, int8_block);
  const std::int64_t segments =
      weight.size(2) * (convolution.window.dilation.width == 1 ? 1 : weight.size(3));
  const std::int64_t words_per_segment = ceil_div(weight.numel() / weight.size(0) / segments, word);
  const std::int64_t depth = segments * words_per_segment;
  const auto columns = static_cast<std::size_t>(convolution.groups * blocks * int8_block);
  Int8Filters packed{.shape = weight.shape(),
                     .convolution = convolution,
                     .input = input,
                     .words = words,
                     .segments = segments,
                     .words_per_segment = words_per_segment,
                     .weights = Array::empty({convolution.groups, blocks, depth, int8_block, word}, int8),
                     .offsets = std::vector<std::int32_t>(columns),
                     .scales = std::vector<float>(columns),
                     .biases = std::vector<float>(columns)};
  std::fill_n(packed.weights.data<std::int8_t>(), packed.weights.numel(), 0);

  for (std::int64_t filter = 0; filter < weight.size(0); ++filter) {
    const std::int64_t column = filter / per_group * blocks * int8_block + filter % per_group;
    std::int8_t* const place = packed.weights.data<std::int8_t>() +
                               column / int8_block * packed.weights.stride(1) + column % int8_block * word;
    pack_filter(packed, place, weight.select(0, filter));

    std::int64_t sum = 0;
    std::int64_t magnitude = 0;
    for (std::int64_t step = 0; step < depth; ++step) {
      for (const std::int8_t value : std::span(place + step * int8_block * word, word)) {
        sum += value;
        magnitude += std::abs(value);
      }
    }
    if (UINT8_MAX * magnitude > INT32_MAX) return {};
    // sum((q - zero_point) * w) = sum(q * w) - zero_point * sum(w)
    packed.offsets[column] = static_cast<std::int32_t>(input.zero_point * sum);
    packed.scales[column] = input.scale * scales[filter];
    packed.biases[column] = biases[filter];
  }
  return packed;
}

}  // namespace reel::kernels
