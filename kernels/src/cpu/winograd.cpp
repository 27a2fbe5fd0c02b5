#include "cpu/winograd.hpp"

#include "cpu/winograd_tiles.hpp"
#include "reel/core/dispatch.hpp"
#include "reel/kernels/backend.hpp"

namespace reel::kernels::cpu {
namespace {

// Channels come in whole vectors of any target.
constexpr std::int64_t channel_unit = 16;
// The points of a piece's tiles, at this many channels, fill most of the scratch.
constexpr std::int64_t most_channels = 512;
// Transforming the filters costs as much as the method saves on a few dozen tiles.
constexpr std::int64_t fewest_tiles = 64;
// With 64 channels in and out, a piece's points are 192 KB, and fit in the second-level cache beside the
// filters' 256 KB.
constexpr std::int64_t piece_tiles = 4 * tile_rows;
// One panel of any target. The sums of the filters' gradient for 64 by 64 channels are 256 KB.
constexpr std::int64_t block_channels = widest_panel;
// The tiles are the depth of the products that give the filters' gradient, so more go at once.
constexpr std::int64_t depth_tiles = 64;
// Enough to even out a few threads. Each more is another set of sums to transform and add.
constexpr std::int64_t wanted_pieces = 16;
// It is added to all four outputs, so it can carry the bias.
constexpr int shared_point = 5;

/// In bytes, with the padding: the sixteen points, and a patch for so many tiles.
constexpr std::size_t room_for(std::int64_t tiles, std::int64_t floats_of_a_point) {
  constexpr std::int64_t padding = 256;  // a spare row of a panel, and up to two cache lines for each matrix
  return (point_count * (floats_of_a_point + padding) + 4 * (2 * tiles + 2) * block_channels) * sizeof(float);
}
static_assert(room_for(piece_tiles, piece_tiles*(most_channels + block_channels)) <= scratch_bytes);
static_assert(room_for(depth_tiles, (2 * depth_tiles + block_channels) * block_channels) <= scratch_bytes);

/// The filters' points, packed as the B of each point's product.
class PackedFilters {
 public:
  PackedFilters(const Array& filters, const AxisTaps& down, const AxisTaps& across)
      : panels_(filters.size(1), filters.size(0)),
        memory_(allocate(panels_)),
        points_(carve(memory_, panels_)) {
    // A square of channels at a time, whose taps are first gathered with the out channels dense.
    constexpr std::int64_t rows = channel_unit;
    const std::int64_t width = panels_.width();
    const std::int64_t blocks = filters.size(1) / rows;
    const auto pack = [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t index = begin; index < end; ++index) {
        const std::int64_t row = index % blocks * rows;
        const std::int64_t panel = index / blocks;
        const std::int64_t columns = std::min(width, filters.size(0) - panel * width);
        const Squares taps{reinterpret_cast<float*>(scratch()), 3 * rows * width, rows * width, width};
        for (std::int64_t y = 0; y < 3; ++y) {
          for (std::int64_t x = 0; x < 3; ++x) {
            const std::int64_t tap = (down.first_tap + y * down.tap_step) * filters.stride(2) +
                                     (across.first_tap + x * across.tap_step) * filters.stride(3);
            const Block from{filters.data<std::byte>() + tap * element_size(filters.dtype()), filters.dtype(),
                             filters.stride(1), filters.stride(0)};
            copy_block({taps.data + y * taps.row_step + x * taps.column_step, float32, width},
                       from.at(row, panel * width), rows, columns);
          }
        }
        Squares to = points_.squares().from(row);
        to.data += panel * panels_.panel_step();
        transform_squares(Transform::filter, to, taps, rows, columns);
      }
    };
    parallel_for(blocks * ceil_div(filters.size(0), width), 2 * items_per_piece(point_count * rows * width),
                 Subnormals::flush, pack);
  }

  void select(Product<float>& product, int point, std::int64_t column) const {
    panels_.select(product, points_.matrix(point), 0, column);
  }

 private:
  static Array allocate(const Panels<float>& panels) {
    Carver<float> counter;
    const Points measured(counter, panels);
    return Array::empty(counter.used(), float32);
  }
  static Points carve(const Array& memory, const Panels<float>& panels) {
    Carver<float> carver(memory.data<float>());
    return {carver, panels};
  }

  Panels<float> panels_;
  Array memory_;
  Points points_;
};

/// One block of channels of the filters' gradient, summed over some of the tiles.
struct WeightSums {
  const Array &grad, &source;
  Size2d corner;
  std::int64_t row, rows, column, columns;  // in and out channels

  void run(const Squares& to, std::int64_t first_tile, std::int64_t end_tile) const {
    const Tiles tiles(grad);
    const Panels<float> panels(depth_tiles, columns);
    Carver<float> memory(reinterpret_cast<float*>(scratch()));
    const Points inputs(memory, depth_tiles, rows);
    const Points grads(memory, panels);
    const Points sums(memory, rows, columns);
    float* const patch = memory.take(tiles.patch_size(depth_tiles, block_channels));
    for (std::int64_t tile = first_tile; tile < end_tile; tile += depth_tiles) {
      const std::int64_t count = std::min(depth_tiles, end_tile - tile);
      tiles.transform_inputs(inputs, source, corner, {tile, count, row, rows}, patch);
      tiles.transform_grads(grads, grad, {tile, count, column, columns}, patch);
      for (int point = 0; point < point_count; ++point) {
        Product<float> product{.rows = rows,
                               .columns = columns,
                               .depth = count,
                               .a = inputs.matrix(point),
                               .a_rows = {.stride = 1},
                               .a_step = rows,
                               .c = sums.matrix(point),
                               .c_rows = {.stride = columns},
                               .add_to_c = tile > first_tile};
        panels.select(product, grads.matrix(point));
        multiply(product);
      }
    }
    transform_squares(Transform::filter_grad, to, sums.squares(), rows, columns);
  }
};

}  // namespace

bool suits_winograd(const Array& out, const Array& source, std::int64_t groups, const AxisTaps& down,
                    const AxisTaps& across) {
  const auto is_plain = [](const AxisTaps& taps) {
    return taps.count == 3 && taps.stride == 1 && taps.spacing == 1;
  };
  const auto fits = [](std::int64_t channels) {
    return channels > 0 && channels % channel_unit == 0 && channels <= most_channels;
  };
  // The points would lose digits as bfloat16, and pairs already halve the instructions of the plain sum.
  if (compute_type(out.dtype()) != float32 || multiplies_in_pairs(source.dtype())) return false;
  if (groups != 1 || !is_plain(down) || !is_plain(across) || !fits(out.size(1)) || !fits(source.size(1)))
    return false;
  // On a small map of odd size, the tiles that reach over the edge eat the gain.
  const std::int64_t tiles = Tiles(out).count();
  return tiles >= fewest_tiles && tiles * 8 <= out.numel() / out.size(1) * 3;
}

bool has_empty_tap(const Array& filters) {
  return dispatch(filters.dtype(), [&]<class T>(T) {
    const auto is_empty = [&](const T* tap) {
      for (std::int64_t i = 0; i < filters.size(0); ++i) {
        for (std::int64_t j = 0; j < filters.size(1); ++j) {
          if (convert<float>(tap[i * filters.stride(0) + j * filters.stride(1)]) != 0) return false;
        }
      }
      return true;
    };
    for (std::int64_t y = 0; y < filters.size(2); ++y) {
      for (std::int64_t x = 0; x < filters.size(3); ++x) {
        if (is_empty(filters.data<T>() + y * filters.stride(2) + x * filters.stride(3))) return true;
      }
    }
    return false;
  });
}

void correlate_by_winograd(const Array& out, const Array& source, const Array& filters, const AxisTaps& down,
                           const AxisTaps& across, const float* bias) {
  const Array images = as_dense(source, source.dtype(), channels_last);
  const PackedFilters packed(filters, down, across);
  const Tiles tiles(out);
  const std::int64_t depth = source.size(1);
  const std::int64_t most_columns = std::min(block_channels, out.size(1));
  parallel_for(tiles.count(), piece_tiles, Subnormals::flush, [&](std::int64_t begin, std::int64_t end) {
    Carver<float> memory(reinterpret_cast<float*>(scratch()));
    const Points inputs(memory, piece_tiles, depth);
    const Points sums(memory, piece_tiles, most_columns);
    float* const patch = memory.take(tiles.patch_size(piece_tiles, block_channels));
    for (std::int64_t channel = 0; channel < depth; channel += block_channels) {
      tiles.transform_inputs(inputs.from_channel(channel), images, {down.start, across.start},
                             {begin, end - begin, channel, std::min(block_channels, depth - channel)}, patch);
    }
    for (std::int64_t column = 0; column < out.size(1); column += block_channels) {
      const std::int64_t columns = std::min(block_channels, out.size(1) - column);
      for (int point = 0; point < point_count; ++point) {
        Product<float> product{.rows = end - begin,
                               .columns = columns,
                               .depth = depth,
                               .a = inputs.matrix(point),
                               .a_rows = {.stride = depth},
                               .c = sums.matrix(point),
                               .c_rows = {.stride = most_columns},
                               .bias = bias && point == shared_point ? bias + column : nullptr};
        packed.select(product, point, column);
        multiply(product);
      }
      tiles.transform_outputs(out, sums, {begin, end - begin, column, columns}, patch);
    }
  });
}

Array winograd_weight_sums(const Array& grad, const Array& source, const AxisTaps& down,
                           const AxisTaps& across) {
  const Array grads = as_dense(grad, grad.dtype(), channels_last);
  const Array images = as_dense(source, source.dtype(), channels_last);
  const std::int64_t rows = source.size(1);
  const std::int64_t columns = grad.size(1);
  const std::int64_t blocks_across = ceil_div(columns, block_channels);
  const std::int64_t blocks = ceil_div(rows, block_channels) * blocks_across;
  // Filters are small, so the tiles are shared out too, and the shares' sums added in a fixed order.
  const std::int64_t tiles = Tiles(grad).count();
  const std::int64_t wanted = std::min(ceil_div(wanted_pieces, blocks), ceil_div(tiles, 2 * depth_tiles));
  const std::int64_t share_tiles = ceil_div(tiles, wanted);
  Array sums = Array::empty({ceil_div(tiles, share_tiles), 3, 3, rows, columns}, float32);
  parallel_for(sums.size(0) * blocks, 1, Subnormals::flush, [&](std::int64_t index, std::int64_t) {
    const std::int64_t share = index / blocks;
    const std::int64_t row = index % blocks / blocks_across * block_channels;
    const std::int64_t column = index % blocks_across * block_channels;
    float* const first = sums.data<float>() + share * sums.stride(0) + row * columns + column;
    WeightSums{grads,
               images,
               {down.start, across.start},
               row,
               std::min(block_channels, rows - row),
               column,
               std::min(block_channels, columns - column)}
        .run({first, sums.stride(1), sums.stride(2), columns}, share * share_tiles,
             std::min(tiles, (share + 1) * share_tiles));
  });
  return sums;
}

}  // namespace reel::kernels::cpu
