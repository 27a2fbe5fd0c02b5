// Cuts an int8 convolution into pieces, and pads each piece's input in the cache of the thread that takes it.

#include <algorithm>
#include <atomic>

#include "cpu/simd/int8_loops.hpp"
#include "cpu/workspace.hpp"
#include "reel/kernels/runtime.hpp"

namespace reel::kernels {
namespace cpu {
namespace {

/// A piece is a band of one large image, or a few small ones whole, for some filters of one group.
class Int8Convolution {
 public:
  Int8Convolution(const Array& out, const Array& input, const Int8Filters& filters, const Int8Ending& ending)
      : out_(out), input_(input), filters_(filters), ending_(ending) {
    for (std::int64_t y = 0; y < ending.pool.height; ++y) {
      for (std::int64_t x = 0; x < ending.pool.width; ++x)
        windows_.push_back(distance(y * window_.stride.height, x * window_.stride.width));
    }
    const std::int64_t per_row = filters.segments / filters.shape[2];
    for (std::int64_t i = 0; i < filters.segments; ++i)
      segments_.push_back(
          distance(i / per_row * window_.dilation.height, i % per_row * window_.dilation.width));
    pixels_.reserve(images_ * band_ * out.size(3));
    for (std::int64_t image = 0; image < images_; ++image) {
      for (std::int64_t y = 0; y < band_; ++y) {
        for (std::int64_t x = 0; x < out.size(3); ++x)
          pixels_.push_back(distance(image * padded_.height + y * step_.height, x * step_.width));
      }
    }
  }

  void run() const {
    const std::int64_t bands = ceil_div(out_.size(2), band_);
    const std::int64_t parts = ceil_div(out_.size(0), images_) * bands * filters_.convolution.groups;
    // The sums are exact, so the cut may follow the thread count. Each further panel pads its input again.
    constexpr std::int64_t work_per_piece = 1 << 20;
    const bool is_split =
        parts < get_num_threads() && filters_.shape.numel() * std::ssize(pixels_) > 2 * work_per_piece;
    const std::int64_t width = is_split ? 4 * int8_block : per_group_;
    const std::int64_t panels = ceil_div(per_group_, width);
    const std::int64_t bytes = distance(images_ * padded_.height, 0) + slack;
    const Workspace<std::uint8_t> workspace(parts * panels, bytes);
    parallel_for(parts * panels, 1, Subnormals::keep, [&](std::int64_t piece, std::int64_t) {
      const std::int64_t group = piece / panels % filters_.convolution.groups;
      const std::int64_t place = piece / panels / filters_.convolution.groups;
      compute({place / bands * images_, place % bands * band_, group, piece % panels * width}, width,
              workspace.of(piece).take(bytes));
    });
  }

 private:
  /// The bytes that a segment's last word may reach beyond the input.
  static constexpr std::int64_t slack = 4;

  struct Start {
    std::int64_t image, row, group, filter;
  };

  /// In bytes of the padded input.
  std::int64_t distance(std::int64_t rows, std::int64_t columns) const {
    return (rows * padded_.width + columns) * channels_ * (4 / static_cast<std::int64_t>(filters_.words));
  }

  /// The inputs that so many pooled results read, along one axis.
  std::int64_t reach(std::int64_t results, std::int64_t Size2d::* axis) const {
    return (results * ending_.pool.*axis - 1) * window_.stride.*axis +
           (window_.size.*axis - 1) * window_.dilation.*axis + 1;
  }

  /// The padding is the zero point, which stands for 0.
  template <class T>
  void pad(T* to, const Start& start, std::int64_t images) const {
    const std::int64_t all_channels = input_.size(1);
    const std::int64_t left = std::min(window_.padding.width, padded_.width);
    const std::int64_t inside = std::min(input_.size(3), padded_.width - left);
    const auto zero = static_cast<T>(filters_.input.zero_point);
    const std::int64_t top = start.row * step_.height - window_.padding.height;
    for (std::int64_t image = start.image; image < start.image + images; ++image) {
      for (std::int64_t y = top; y < top + padded_.height; ++y) {
        T* const end = to + padded_.width * channels_;
        if (y >= 0 && y < input_.size(2)) {
          const std::uint8_t* from = input_.data<std::uint8_t>() + start.group * channels_ +
                                     (image * input_.size(2) + y) * input_.size(3) * all_channels;
          to = std::fill_n(to, left * channels_, zero);
          if (channels_ == all_channels) {
            to = std::copy_n(from, inside * channels_, to);
          } else {
            for (std::int64_t x = 0; x < inside; ++x)
              to = std::copy_n(from + x * all_channels, channels_, to);
          }
        }
        to = std::fill_n(to, end - to, zero);
      }
    }
    std::fill_n(to, slack / sizeof(T), zero);
  }

  void compute(const Start& start, std::int64_t width, std::uint8_t* padded) const {
    const std::int64_t images = std::min(images_, out_.size(0) - start.image);
    const std::int64_t rows = std::min(band_, out_.size(2) - start.row);
    if (filters_.words == Int8Words::quads) {
      pad(padded, start, images);
    } else {
      pad(reinterpret_cast<std::int16_t*>(padded), start, images);
    }
    const std::int64_t first = (start.image * out_.size(2) + start.row) * out_.size(3) * out_.size(1) +
                               start.group * per_group_ + start.filter;
    const bool gives_bytes = out_.dtype() == uint8;
    multiply_int8({.input = padded,
                   .pixels = std::span(pixels_).first(images * rows * out_.size(3)),
                   .windows = windows_,
                   .segments = segments_,
                   .filters = &filters_,
                   .first_column = start.group * round_up(per_group_, int8_block) + start.filter,
                   .columns = std::min(width, per_group_ - start.filter),
                   .ending = &ending_,
                   .floats = gives_bytes ? nullptr : out_.data<float>() + first,
                   .bytes = gives_bytes ? out_.data<std::uint8_t>() + first : nullptr,
                   .out_stride = out_.size(1)});
  }

  // A piece has about so many pixels: few enough that its input stays in the cache, and enough to fill tiles.
  static constexpr std::int64_t most_pixels = 256;
  static constexpr std::int64_t least_pixels = 24;

  const Array& out_;
  const Array& input_;
  const Int8Filters& filters_;
  const Int8Ending& ending_;
  const Window& window_ = filters_.convolution.window;
  const std::int64_t channels_ = filters_.shape[1];
  const std::int64_t per_group_ = filters_.shape[0] / filters_.convolution.groups;
  /// From the input of one pooled result to that of the next.
  const Size2d step_ = {ending_.pool.height * window_.stride.height,
                        (ending_.pool.width * window_.stride.width)};
  /// The rows of the result, and the images, in a piece.
  const std::int64_t band_ = std::min(ceil_div(most_pixels, out_.size(3)), out_.size(2));
  const std::int64_t images_ = std::min(ceil_div(least_pixels, (band_ * out_.size(3))), out_.size(0));
  const Size2d padded_{reach(band_, &Size2d::height), reach(out_.size(3), &Size2d::width)};
  std::vector<std::int64_t> pixels_;
  std::vector<std::int64_t> windows_;
  std::vector<std::int64_t> segments_;
};

}  // namespace
}  // namespace cpu

void int8_conv2d(const Array& out, const Array& input, const Int8Filters& filters, const Int8Ending& ending) {
  if (out.numel() > 0) cpu::Int8Convolution(out, input, filters, ending).run();
}

bool quantize_to_bytes(const Array& out, const Array& input, ByteScale scale) {
  std::atomic<bool> has_nan = false;
  cpu::parallel_for(out.numel(), 4 * cpu::elements_per_piece, cpu::Subnormals::keep,
                    [&](std::int64_t begin, std::int64_t end) {
                      if (!cpu::quantize_run(out.data<std::uint8_t>() + begin, input.data<float>() + begin,
                                             end - begin, scale))
                        has_nan = true;
                    });
  return !has_nan;
}

}  // namespace reel::kernels
