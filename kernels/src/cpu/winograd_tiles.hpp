#pragma once

#include "cpu/correlation.hpp"
#include "cpu/simd/winograd_loops.hpp"
#include "cpu/workspace.hpp"

// Moves tiles between images and the sixteen matrices of their points; see Note [Winograd].

namespace reel::kernels::cpu {

inline constexpr int point_count = 16;

/// A matrix for each point, with a row for each tile.
class Points {
 public:
  /// With dense rows.
  Points(Carver<float>& memory, std::int64_t rows, std::int64_t channels)
      : Points(memory, rows * channels, {.square_step = channels}) {}
  /// As a packed B.
  Points(Carver<float>& memory, const Panels<float>& panels)
      : Points(memory, panels.size(),
               {.square_step = panels.width(),
                .panel_width = panels.width(),
                .panel_step = panels.panel_step()}) {}

  float* matrix(int point) const { return squares_.data + point * squares_.column_step; }
  const Squares& squares() const { return squares_; }
  /// Of dense rows.
  Points from_channel(std::int64_t channel) const {
    Points later = *this;
    later.squares_.data += channel;
    return later;
  }

 private:
  Points(Carver<float>& memory, std::int64_t size, const Squares& layout) : squares_(layout) {
    // An odd number of cache lines apart, the sixteen fall into different sets of the cache.
    squares_.column_step = (ceil_div(size, 16) | 1) * 16;
    squares_.row_step = 4 * squares_.column_step;
    squares_.data = memory.take(point_count * squares_.column_step);
  }

  Squares squares_;
};

/// Some tiles, counted along the rows of tiles of one image after another, and some channels of them.
struct TileRange {
  std::int64_t first, count;
  std::int64_t first_channel, channels;
};

/// The tiles of 2 x 2 pixels that cover a batch of results. Images are channels-last, of any float dtype.
/// `patch` is room for `patch_size` floats, through which go pixels that are not in reach as floats.
class Tiles {
 public:
  explicit Tiles(const Array& out)
      : down_(ceil_div(out.size(2), 2)),
        across_(ceil_div(out.size(3), 2)),
        count_(out.size(0) * down_ * across_) {}

  std::int64_t count() const { return count_; }
  std::int64_t patch_size(std::int64_t tiles, std::int64_t channels) const {
    return 4 * (2 * std::min(tiles, across_) + 2) * channels;
  }

  /// From the 4 x 4 pixels that each tile sees, of which the first tile's begin at `corner`.
  void transform_inputs(const Points& to, const Array& source, Size2d corner, const TileRange& range,
                        float* patch) const {
    read(Transform::input, to, source, corner, range, patch);
  }
  void transform_grads(const Points& to, const Array& grad, const TileRange& range, float* patch) const {
    read(Transform::output_grad, to, grad, 0, range, patch);
  }
  void transform_outputs(const Array& out, const Points& from, const TileRange& range, float* patch) const;

 private:
  struct Run;
  Run run_at(std::int64_t tile, std::int64_t most) const;
  void read(Transform transform, const Points& to, const Array& images, Size2d corner, const TileRange& range,
            float* patch) const;

  std::int64_t down_, across_, count_;
};

}  // namespace reel::kernels::cpu
