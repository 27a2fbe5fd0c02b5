// A convolution and its input's gradient, as implicit matrix products. A row of A is what the window sees at
// one pixel, read in place from the padded image; B is the filters; a row of C is that pixel's channels.

#include <numeric>

#include "cpu/cpu_backend.hpp"
#include "cpu/depthwise.hpp"
#include "cpu/simd/dot_products.hpp"
#include "cpu/threads.hpp"
#include "cpu/winograd.hpp"
#include "reel/core/dispatch.hpp"

namespace reel::kernels::cpu {
namespace {

// The filters that one call of the micro-kernel streams are about 256 KB, as in the matrix product.
constexpr std::int64_t block_columns = widest_panel;
constexpr std::int64_t block_depth = 1024;
constexpr std::int64_t least_piece_multiplies = 400'000;

/// Input position `phase + i * stride` met tap k at output i + (phase + padding - k * dilation) / stride,
/// where that divides. So each phase of the input's gradient is a convolution of stride 1 with some of the
/// taps, reversed, and nothing is multiplied by the zeros in between.
AxisTaps backward_taps(std::int64_t phase, const AxisTaps& forward) {
  const std::int64_t common = std::gcd(forward.stride, forward.spacing);
  const std::int64_t tap_step = forward.stride / common;
  for (std::int64_t tap = forward.count - 1; tap >= 0; --tap) {
    const std::int64_t distance = phase - forward.start - tap * forward.spacing;
    if (distance % forward.stride != 0) continue;
    return {.count = tap / tap_step + 1,
            .start = distance / forward.stride,
            .stride = 1,
            .spacing = forward.spacing / common,
            .first_tap = tap,
            .tap_step = -tap_step};
  }
  return {};
}

/// The rows or columns of the output's gradient that any phase reads.
Reach backward_reach(std::int64_t input_size, const AxisTaps& forward) {
  Reach all;
  for (std::int64_t phase = 0; phase < std::min(forward.stride, input_size); ++phase) {
    const Reach one = backward_taps(phase, forward).reach(ceil_div(input_size - phase, forward.stride));
    all = {std::min(all.first, one.first), std::max(all.last, one.last)};
  }
  return all;
}

template <class T>
class PackedCorrelation {
 public:
  PackedCorrelation(const Correlation& correlation, const T* bias)
      : correlation_(correlation),
        bias_(bias),
        groups_(correlation.filters.size(0)),
        columns_(correlation.filters.size(1)),
        channels_(packed_depth(correlation.filters.size(2), source_.in_pairs())),
        panels_(correlation.taps() * channels_, columns_),
        packed_(Array::empty({groups_, panels_.size()}, dtype_of<T>())) {
    pack(correlation.filters);
    // Where a row of the window is one stretch of memory, it is one run.
    const std::int64_t run_taps =
        groups_ == 1 && correlation.across.spacing == 1 ? correlation.across.count : 1;
    run_depth_ = run_taps * channels_;
    for (std::int64_t tap = 0; tap < correlation.taps(); tap += run_taps)
      runs_.push_back(correlation.offset_in_source(tap));
  }

  void run() const {
    const std::int64_t pixels = correlation_.pixels();
    const std::int64_t piece_pixels =
        std::clamp(round_up(pixels / 8, tile_rows), 8 * tile_rows, most_piece_pixels);
    const std::int64_t blocks = ceil_div(columns_, block_columns);
    const std::int64_t multiplies =
        piece_pixels * std::min(columns_, block_columns) * (panels_.size() / columns_ + 8);
    const std::int64_t count = ceil_div(pixels, piece_pixels) * groups_ * blocks;
    parallel_for(count, ceil_div(least_piece_multiplies, multiplies), Subnormals::flush,
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t index = begin; index < end; ++index) {
                     const std::int64_t pixel = index / blocks / groups_ * piece_pixels;
                     run_block(pixel, std::min(piece_pixels, pixels - pixel), index / blocks % groups_,
                               index % blocks * block_columns);
                   }
                 });
  }

 private:
  void pack(const Array& filters) const {
    const std::int64_t taps = correlation_.taps();
    const auto pack_taps = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index) {
        const std::int64_t group = index / taps;
        const std::int64_t tap = index % taps;
        const std::int64_t offset = group * filters.stride(0) + correlation_.offset_in_filter(tap);
        const Block from{filters.data<std::byte>() + offset * element_size(filters.dtype()), filters.dtype(),
                         filters.stride(2), filters.stride(1)};
        panels_.pack(packed_.data<T>() + group * panels_.size(), tap * channels_, from, filters.size(2),
                     source_.in_pairs());
      }
    };
    parallel_for(groups_ * taps, 4 * items_per_piece(channels_ * columns_), Subnormals::keep, pack_taps);
  }

  void run_block(std::int64_t first_pixel, std::int64_t pixels, std::int64_t group,
                 std::int64_t column) const {
    const PixelPlaces places(correlation_, first_pixel, pixels);
    const std::int64_t columns = std::min(block_columns, columns_ - column);
    const std::int64_t channel = group * columns_ + column;
    // 16-bit results are summed in scratch.
    const bool narrows = out_.dtype() != dtype_of<T>();
    T* const sums = narrows ? reinterpret_cast<T*>(scratch()) : out_.data<T>() + channel;
    const auto run_count = static_cast<std::int64_t>(runs_.size());
    const std::int64_t runs_at_once = ceil_div(block_depth, std::max<std::int64_t>(run_depth_, 1));
    for (std::int64_t run = 0; run == 0 || run < run_count; run += runs_at_once) {
      Product<T> product{.rows = pixels,
                         .columns = columns,
                         .run_count = std::min(runs_at_once, run_count - run),
                         .depth = run_depth_,
                         .a = source_.origin<T>() + group * channels_,
                         .a_rows = {.table = places.in_source},
                         .runs = {.table = runs_.data() + run},
                         .c = sums,
                         .c_rows = {.table = narrows ? nullptr : places.in_out, .stride = columns},
                         .add_to_c = run > 0,
                         .bias = bias_ && run == 0 ? bias_ + channel : nullptr,
                         .in_pairs = source_.in_pairs()};
      panels_.select(product, packed_.data<T>() + group * panels_.size(), run * run_depth_, column);
      multiply(product);
    }
    if (narrows) places.store(out_, {sums, dtype_of<T>(), columns}, channel, columns);
  }

  const Correlation& correlation_;
  const Array& out_ = correlation_.out;
  const PaddedImages& source_ = correlation_.source;
  const T* bias_;
  std::int64_t groups_, columns_, channels_;
  Panels<T> panels_;
  Array packed_;
  detail::PoolVector<std::int64_t> runs_;
  std::int64_t run_depth_ = 0;
};

/// [out channels, ...] as [groups, out channels of a group, ...].
Array by_group(const Array& weight, std::int64_t groups) {
  Shape shape = weight.shape();
  Strides strides = weight.strides();
  shape[0] /= groups;
  strides.insert(0, shape[0] * strides[0]);
  shape.insert(0, groups);
  return weight.as_strided(shape, strides, weight.offset());
}

/// For images that meet `filters`, as Correlation takes them.
Pairing pairing_for(const Array& images, const Array& filters) {
  const bool can_pair =
      multiplies_in_pairs(images.dtype()) && filters.dtype() == images.dtype() && filters.size(2) % 2 == 0;
  return can_pair ? Pairing::channels : Pairing::none;
}

/// For so few pixels that packing the filters would cost more than using them.
template <class T>
void correlate_by_dots(const Correlation& c, const T* bias) {
  const std::int64_t columns = c.filters.size(1);
  const std::int64_t channels = c.filters.size(2);
  detail::PoolVector<std::int64_t> runs(2 * c.taps());
  for (std::int64_t tap = 0; tap < c.taps(); ++tap) {
    runs[tap] = c.offset_in_source(tap);
    runs[c.taps() + tap] = c.offset_in_filter(tap);
  }
  const PixelPlaces places(c, 0, c.pixels());
  const auto run_columns = [&](std::int64_t begin, std::int64_t end) {
    while (begin < end) {
      const std::int64_t group = begin / columns;
      const std::int64_t count = std::min(end, (group + 1) * columns) - begin;
      multiply_by_dots<T>(
          {.rows = places.count,
           .columns = count,
           .run_count = c.taps(),
           .depth = channels,
           .a = c.source.origin<T>() + group * channels,
           .a_rows = {.table = places.in_source},
           .runs = {.table = runs.data()},
           .b = c.filters.data<T>() + group * c.filters.stride(0) + begin % columns * c.filters.stride(1),
           .c = c.out.data<T>() + begin,
           .c_rows = {.table = places.in_out},
           .bias = bias ? bias + begin : nullptr},
          {.step = c.filters.stride(1), .runs = {.table = runs.data() + c.taps()}});
      begin += count;
    }
  };
  // The four is an allowance for fetching each weight. Sixteen columns are a cache line of the result.
  const std::int64_t each = (places.count + 4) * (c.taps() * channels + 1);
  parallel_for(c.out.size(1), round_up(ceil_div(least_piece_multiplies, each), 16), Subnormals::flush,
               run_columns);
}

template <class T>
void correlate(const Correlation& c, const T* bias) {
  const Array& filters = c.filters;
  if (is_depthwise(filters.size(0), c.out.size(1), filters.size(0) * filters.size(2)))
    return correlate_depthwise(c, bias);
  const bool is_readable =
      filters.dtype() == dtype_of<T>() && c.out.dtype() == dtype_of<T>() && filters.stride(2) == 1;
  if (is_readable && suits_dots(c.pixels(), filters.size(2), c.taps())) return correlate_by_dots(c, bias);
  PackedCorrelation<T>(c, bias).run();
}

}  // namespace

void CpuBackend::conv2d(const Array& out, const Array& input, const Array& weight, const Array& bias,
                        const Convolution& convolution) const {
  if (out.numel() == 0) return;
  const AxisTaps down = taps_down(convolution.window).touching(input.size(2), out.size(2));
  const AxisTaps across = taps_across(convolution.window).touching(input.size(3), out.size(3));
  const Array dense_bias = as_dense(bias, compute_type(out.dtype()));
  const Staged result(out, out.dtype(), channels_last);
  if (suits_winograd(out, input, convolution.groups, down, across) && !has_empty_tap(weight)) {
    correlate_by_winograd(result.array(), input, weight, down, across, data_or_null<float>(dense_bias));
    return result.commit();
  }
  dispatch_float(out.dtype(), [&]<class T>(T) {
    const Array filters = by_group(weight, convolution.groups);
    const PaddedImages source(input, dtype_of<T>(), down.reach(out.size(2)), across.reach(out.size(3)),
                              pairing_for(input, filters));
    correlate<T>({result.array(), source, filters, down, across}, data_or_null<T>(dense_bias));
  });
  result.commit();
}

void CpuBackend::conv2d_input_grad(const Array& input_grad, const Array& grad, const Array& weight,
                                   const Convolution& convolution) const {
  if (input_grad.numel() == 0) return;
  const AxisTaps down = taps_down(convolution.window);
  const AxisTaps across = taps_across(convolution.window);
  const Staged result(input_grad, input_grad.dtype(), channels_last);
  if (suits_winograd(input_grad, grad, convolution.groups, down, across) && !has_empty_tap(weight)) {
    correlate_by_winograd(result.array(), grad, weight.transpose(0, 1), backward_taps(0, down),
                          backward_taps(0, across), nullptr);
    return result.commit();
  }
  dispatch_float(input_grad.dtype(), [&]<class T>(T) {
    const std::int64_t height = input_grad.size(2);
    const std::int64_t width = input_grad.size(3);
    const Array filters = by_group(weight, convolution.groups).transpose(1, 2);
    const PaddedImages source(grad, dtype_of<T>(), backward_reach(height, down),
                              backward_reach(width, across), pairing_for(grad, filters));
    for (std::int64_t y = 0; y < std::min(down.stride, height); ++y) {
      for (std::int64_t x = 0; x < std::min(across.stride, width); ++x) {
        const Array phase = result.array()
                                .slice(2, y, ceil_div(height - y, down.stride), down.stride)
                                .slice(3, x, ceil_div(width - x, across.stride), across.stride);
        correlate<T>({phase, source, filters, backward_taps(y, down).touching(grad.size(2), phase.size(2)),
                      backward_taps(x, across).touching(grad.size(3), phase.size(3))},
                     nullptr);
      }
    }
  });
  result.commit();
}

}  // namespace reel::kernels::cpu
