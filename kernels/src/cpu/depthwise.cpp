#include "cpu/depthwise.hpp"

#include "cpu/simd/depthwise_loops.hpp"
#include "cpu/threads.hpp"
#include "reel/core/dispatch.hpp"
#include "reel/core/pool.hpp"

namespace reel::kernels::cpu {
namespace {

// Three lines of 32 pixels of this many channels fit the first-level cache.
constexpr std::int64_t block_channels = 64;
// The loops come back to a piece's pixels for each vector of channels, so those must stay in that cache too.
constexpr std::int64_t piece_pixels = 48;
// A quarter of a dense convolution's, since each of these needs a load of its own.
constexpr std::int64_t least_piece_multiplies = 100'000;
// Each share of the weight's gradient has sums of its own, which must stay small beside the images.
constexpr std::int64_t most_shares = 64;

detail::PoolVector<std::int64_t> tap_offsets(const Correlation& correlation) {
  detail::PoolVector<std::int64_t> offsets(correlation.taps());
  for (std::int64_t tap = 0; tap < correlation.taps(); ++tap)
    offsets[tap] = correlation.offset_in_source(tap);
  return offsets;
}

/// [taps, channels]
Array weights_by_tap(const Correlation& correlation, DType dtype) {
  const Array& filters = correlation.filters;
  Array weights = Array::empty({correlation.taps(), filters.size(0)}, dtype);
  const Block to{weights.data(), dtype, filters.size(0)};
  const Block from{filters.data(), filters.dtype(), 1, filters.stride(0)};
  for (std::int64_t tap = 0; tap < correlation.taps(); ++tap)
    copy_block(to.at(tap, 0), from.at(correlation.offset_in_filter(tap), 0), 1, filters.size(0));
  return weights;
}

}  // namespace

template <class T>
void correlate_depthwise(const Correlation& correlation, const T* bias) {
  const Array& out = correlation.out;
  const std::int64_t channels = out.size(1);
  const auto taps = tap_offsets(correlation);
  const Array weights = weights_by_tap(correlation, dtype_of<T>());
  const bool narrows = out.dtype() != dtype_of<T>();

  const auto run_pixels = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t pixel = begin; pixel < end; pixel += piece_pixels) {
      const PixelPlaces places(correlation, pixel, std::min(piece_pixels, end - pixel));
      for (std::int64_t channel = 0; channel < channels; channel += block_channels) {
        const std::int64_t count = std::min(block_channels, channels - channel);
        T* const sums = narrows ? reinterpret_cast<T*>(scratch()) : out.data<T>() + channel;
        weigh_taps<T>({correlation.source.origin<T>() + channel,
                       {places.in_source, places.in_source + places.count},
                       taps,
                       count},
                      {sums, {narrows ? nullptr : places.in_out, count}}, weights.data<T>() + channel,
                      channels, bias ? bias + channel : nullptr);
        if (narrows) places.store(out, {sums, dtype_of<T>(), count}, channel, count);
      }
    }
  };
  const std::int64_t grain = ceil_div(least_piece_multiplies, channels * (correlation.taps() + 1));
  parallel_for(correlation.pixels(), round_up(grain, piece_pixels), Subnormals::flush, run_pixels);
}

template <class T>
Array depthwise_weight_sums(const Correlation& correlation) {
  const Array& grad = correlation.out;
  const std::int64_t channels = grad.size(1);
  const std::int64_t size = correlation.taps() * channels;
  const auto taps = tap_offsets(correlation);
  const std::int64_t share_pixels =
      round_up(std::max(ceil_div(correlation.pixels(), most_shares), ceil_div(least_piece_multiplies, size)),
               piece_pixels);
  Array sums = Array::empty({ceil_div(correlation.pixels(), share_pixels), correlation.taps(), channels},
                            dtype_of<T>());

  parallel_for(correlation.pixels(), share_pixels, Subnormals::flush,
               [&](std::int64_t begin, std::int64_t end) {
                 T* const share = sums.data<T>() + begin / share_pixels * size;
                 std::fill_n(share, size, T{0});
                 for (std::int64_t pixel = begin; pixel < end; pixel += piece_pixels) {
                   const PixelPlaces places(correlation, pixel, std::min(piece_pixels, end - pixel));
                   add_tap_products<T>({correlation.source.origin<T>(),
                                        {places.in_source, places.in_source + places.count},
                                        taps,
                                        channels},
                                       {grad.data<T>(), {places.in_out}}, share);
                 }
               });
  return sums;
}

template void correlate_depthwise(const Correlation&, const float*);
template void correlate_depthwise(const Correlation&, const double*);
template Array depthwise_weight_sums<float>(const Correlation&);
template Array depthwise_weight_sums<double>(const Correlation&);

}  // namespace reel::kernels::cpu
