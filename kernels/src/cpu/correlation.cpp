#include "cpu/correlation.hpp"

namespace reel::kernels::cpu {

Reach AxisTaps::reach(std::int64_t outputs) const {
  if (count == 0 || outputs == 0) return {};
  return {start, start + (outputs - 1) * stride + (count - 1) * spacing};
}

AxisTaps AxisTaps::touching(std::int64_t source_size, std::int64_t outputs) const {
  AxisTaps taps = *this;
  while (taps.count > 0 && taps.start + (outputs - 1) * stride < 0) {
    --taps.count;
    taps.start += spacing;
    taps.first_tap += tap_step;
  }
  while (taps.count > 0 && taps.start + (taps.count - 1) * spacing >= source_size) --taps.count;
  return taps;
}

AxisTaps taps_down(const Window& w) {
  return {w.size.height, -w.padding.height, w.stride.height, w.dilation.height, 0, 1};
}

AxisTaps taps_across(const Window& w) {
  return {w.size.width, -w.padding.width, w.stride.width, w.dilation.width, 0, 1};
}

std::int64_t Correlation::offset_in_source(std::int64_t tap) const {
  return (down.start + tap / across.count * down.spacing) * source.row_stride() +
         (across.start + tap % across.count * across.spacing) * source.pixel_stride();
}

std::int64_t Correlation::offset_in_filter(std::int64_t tap) const {
  return (down.first_tap + tap / across.count * down.tap_step) * filters.stride(3) +
         (across.first_tap + tap % across.count * across.tap_step) * filters.stride(4);
}

PixelPlaces::PixelPlaces(const Correlation& correlation, std::int64_t first, std::int64_t pixels)
    : count(pixels) {
  const Array& out = correlation.out;
  const PaddedImages& source = correlation.source;
  const std::int64_t height = out.size(2);
  const std::int64_t width = out.size(3);
  const std::int64_t source_step = correlation.across.stride * source.pixel_stride();
  const std::int64_t out_step = out.stride(3);
  std::int64_t image = first / width / height;
  std::int64_t y = first / width % height;
  for (std::int64_t i = 0, x = first % width; i < pixels; x = 0) {
    std::int64_t from =
        image * source.image_stride() + y * correlation.down.stride * source.row_stride() + x * source_step;
    std::int64_t to = image * out.stride(0) + y * out.stride(2) + x * out_step;
    for (const std::int64_t end = std::min(pixels, i + width - x); i < end;
         ++i, from += source_step, to += out_step) {
      in_source[i] = from;
      in_out[i] = to;
    }
    if (++y == height) {
      y = 0;
      ++image;
    }
  }
}

// Each stretch of evenly spaced pixels goes at once.
void PixelPlaces::store(const Array& out, const Block& sums, std::int64_t channel,
                        std::int64_t channels) const {
  const std::int64_t step = out.stride(3);
  for (std::int64_t first = 0, end = 1; first < count; first = end++) {
    while (end < count && in_out[end] == in_out[end - 1] + step) ++end;
    const Block to{out.data<std::byte>() + (in_out[first] + channel) * element_size(out.dtype()), out.dtype(),
                   step};
    copy_block(to, sums.at(first, 0), end - first, channels);
  }
}

}  // namespace reel::kernels::cpu
