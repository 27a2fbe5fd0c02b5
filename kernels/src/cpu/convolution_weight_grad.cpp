// The gradient of a convolution's filters, as an implicit matrix product whose inner dimension is the pixels.
// A row of A is one tap and channel, read in place from the padded image; B is the output's gradient.

#include "cpu/cpu_backend.hpp"
#include "cpu/depthwise.hpp"
#include "cpu/threads.hpp"
#include "cpu/winograd.hpp"
#include "reel/core/dispatch.hpp"

namespace reel::kernels::cpu {
namespace {

// One piece's block of C, 72 KB, stays in the second-level cache while the pixels go past.
constexpr std::int64_t block_rows = 48 * tile_rows;
constexpr std::int64_t block_columns = widest_panel;
// The pixels of one call. A panel of their gradient stays in or near the first-level cache.
constexpr std::int64_t block_pixels = 224;
// Filters are small, so the pixels are shared out too, and the shares' sums added in a fixed order.
constexpr std::int64_t wanted_pieces = 32;
constexpr std::int64_t least_piece_multiplies = 400'000;

template <class T>
class WeightGrad {
 public:
  /// `grad` is channels-last.
  WeightGrad(const Array& grad, const PaddedImages& source, const Convolution& convolution)
      : grad_(grad),
        source_(source),
        window_(convolution.window),
        groups_(convolution.groups),
        channels_(source.pixel_stride() / groups_),
        rows_(window_.size.height * window_.size.width * channels_),
        columns_(grad.size(1) / groups_) {}

  /// Returns [shares, groups, out channels, in channels, height, width], still to be summed over the shares.
  Array run() const {
    const std::int64_t lines = source_.count() * grad_.size(2);  // rows of output pixels
    const std::int64_t down = ceil_div(rows_, block_rows);
    const std::int64_t across = ceil_div(columns_, block_columns);
    const std::int64_t blocks = groups_ * down * across;
    const std::int64_t worth = std::min(wanted_pieces, grad_.numel() * rows_ / least_piece_multiplies);
    const std::int64_t share_lines = ceil_div(lines, std::max<std::int64_t>(worth / blocks, 1));
    const std::int64_t shares = ceil_div(lines, share_lines);

    const Array sums = Array::empty(
        {shares, groups_, window_.size.height, window_.size.width, channels_, columns_}, dtype_of<T>());
    parallel_for(shares * blocks, worth < 2 ? blocks : 1, Subnormals::flush,
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t index = begin; index < end; ++index) {
                     const std::int64_t matrix = index / across / down;
                     const std::int64_t line = matrix / groups_ * share_lines;
                     run_block(sums.data<T>() + matrix * rows_ * columns_, matrix % groups_,
                               index / across % down * block_rows, index % across * block_columns, line,
                               std::min(lines, line + share_lines));
                   }
                 });
    return sums.permute({0, 1, 5, 4, 2, 3});
  }

 private:
  std::int64_t offset_of_row(std::int64_t row) const {
    const std::int64_t tap = row / channels_;
    const std::int64_t y = tap / window_.size.width * window_.dilation.height - window_.padding.height;
    const std::int64_t x = tap % window_.size.width * window_.dilation.width - window_.padding.width;
    return y * source_.row_stride() + x * source_.pixel_stride() + row % channels_;
  }

  std::int64_t offset_of_pixel(std::int64_t line, std::int64_t x) const {
    return line / grad_.size(2) * source_.image_stride() +
           line % grad_.size(2) * window_.stride.height * source_.row_stride() +
           x * window_.stride.width * source_.pixel_stride();
  }

  void run_block(T* sums, std::int64_t group, std::int64_t row, std::int64_t column, std::int64_t first_line,
                 std::int64_t end_line) const {
    std::int64_t row_offsets[block_rows];
    std::int64_t runs[block_pixels];
    Product<T> product{.rows = std::min(block_rows, rows_ - row),
                       .a = source_.origin<T>() + group * channels_,
                       .a_rows = {.table = row_offsets},
                       .runs = {.table = runs},
                       .a_step = window_.stride.width * source_.pixel_stride(),
                       .c_rows = {.stride = columns_},
                       .in_pairs = source_.in_pairs()};
    for (std::int64_t i = 0; i < product.rows; ++i) row_offsets[i] = offset_of_row(row + i);

    // A run is a line of pixels, or part of one where the image is wider than a block.
    const std::int64_t width = grad_.size(3);
    const std::int64_t lines_at_once = std::max<std::int64_t>(block_pixels / width, 1);

    for (std::int64_t line = first_line; line < end_line; line += lines_at_once) {
      for (std::int64_t x = 0; x < width; x += block_pixels) {
        product.run_count = std::min(lines_at_once, end_line - line);
        product.depth = std::min(block_pixels, width - x);
        for (std::int64_t i = 0; i < product.run_count; ++i) runs[i] = offset_of_pixel(line + i, x);
        multiply_panels(product, line * width + x, group * columns_ + column, sums + row * columns_ + column,
                        std::min(block_columns, columns_ - column));
        product.add_to_c = true;
      }
    }
  }

  void multiply_panels(Product<T>& product, std::int64_t pixel, std::int64_t channel, T* c,
                       std::int64_t columns) const {
    const Block b = Block{grad_.data(), grad_.dtype(), grad_.size(1)}.at(pixel, channel);
    const std::int64_t depth = product.run_count * product.depth;
    const std::int64_t width = panel_width<T>();
    for (std::int64_t column = 0; column < columns; column += width) {
      product.columns = std::min(width, columns - column);
      product.c = c + column;
      // With as few rows as a first layer has, packing would cost as much as the product.
      if (b.dtype == dtype_of<T>() && product.columns % vector_width<T>() == 0 &&
          (product.rows <= 5 * tile_rows || b.row_stride <= width)) {
        product.b = static_cast<const T*>(b.data) + column;
        product.b_step = b.row_stride;
      } else {
        const Panels<T> panel(depth, product.columns);
        T* const packed = reinterpret_cast<T*>(scratch());
        panel.select(product, packed);
        product.in_pairs ? pack_with_partners({packed, dtype_of<T>(), product.b_step}, b.at(0, column), pixel,
                                              depth, product.columns)
                         : panel.pack(packed, 0, b.at(0, column), depth);
      }
      multiply(product);
    }
  }

  /// Pairs the gradient's pixels as the source's images are paired.
  void pack_with_partners(const Block& to, const Block& from, std::int64_t pixel, std::int64_t pixels,
                          std::int64_t columns) const {
    const std::int64_t image_pixels = grad_.size(2) * grad_.size(3);
    const std::int64_t distance = source_.count() * image_pixels;
    const std::int64_t partners =
        std::clamp<std::int64_t>(grad_.size(0) * image_pixels - distance - pixel, 0, pixels);
    interleave(to, from, from.at(partners > 0 ? distance : 0, 0), pixels, partners, columns);
  }

  const Array& grad_;
  const PaddedImages& source_;
  Window window_;
  std::int64_t groups_, channels_, rows_, columns_;
};

/// For the given taps. Returns what `WeightGrad::run` does.
template <class T>
Array sums_of_shares(const Array& grad, const Array& input, std::int64_t groups, AxisTaps down,
                     AxisTaps across) {
  if (suits_winograd(grad, input, groups, down, across))
    return winograd_weight_sums(grad, input, down, across).unsqueeze(1).permute({0, 1, 5, 4, 2, 3});
  const bool depthwise = is_depthwise(groups, grad.size(1), input.size(1));
  // The inner dimension is the pixels. Pairing them across images keeps each window as it is.
  const bool in_pairs =
      !depthwise && multiplies_in_pairs(input.dtype()) && grad.dtype() == input.dtype() && input.size(0) > 1;
  const PaddedImages source(input, dtype_of<T>(), down.reach(grad.size(2)), across.reach(grad.size(3)),
                            in_pairs ? Pairing::images : Pairing::none);
  const Array dense_grad = as_dense(grad, depthwise ? dtype_of<T>() : grad.dtype(), channels_last);
  if (depthwise) {
    const Array sums = depthwise_weight_sums<T>({dense_grad, source, Array(), down, across});
    return sums.try_view({sums.size(0), down.count, across.count, groups, 1, 1}).permute({0, 3, 4, 5, 1, 2});
  }
  const Window window{.size = {down.count, across.count},
                      .stride = {down.stride, across.stride},
                      .padding = {-down.start, -across.start},
                      .dilation = {down.spacing, across.spacing}};
  return WeightGrad<T>(dense_grad, source, {window, groups}).run();
}

}  // namespace

void CpuBackend::conv2d_weight_grad(const Array& weight_grad, const Array& grad, const Array& input,
                                    const Convolution& convolution) const {
  if (weight_grad.numel() == 0) return;
  if (grad.numel() == 0) return fill(weight_grad, 0);
  const AxisTaps down = taps_down(convolution.window).touching(input.size(2), grad.size(2));
  const AxisTaps across = taps_across(convolution.window).touching(input.size(3), grad.size(3));
  if (down.count < weight_grad.size(2) || across.count < weight_grad.size(3)) fill(weight_grad, 0);
  if (down.count == 0 || across.count == 0) return;
  dispatch_float(weight_grad.dtype(), [&]<class T>(T) {
    const Array sums = sums_of_shares<T>(grad, input, convolution.groups, down, across);
    Shape shape = sums.shape();
    shape[0] = 1;
    const Array touched =
        weight_grad.slice(2, down.first_tap, down.count).slice(3, across.first_tap, across.count);
    reduce(Reduction::sum, touched.try_view(shape), sums);
  });
}

}  // namespace reel::kernels::cpu
