#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>
#include <vector>

#include "reel/autograd/tensor.hpp"

// Changing the size of signals [N, C, L], images [N, C, H, W] and volumes [N, C, D, H, W].

namespace reel {

/// `linear`, `bilinear` and `trilinear` are for signals, images and volumes; `bicubic` is for images.
enum class InterpolateMode : std::uint8_t {
  nearest,
  nearest_exact,
  linear,
  bilinear,
  trilinear,
  bicubic,
  area
};

/// One factor for all the spatial dimensions, `2`, or one for each, `{2, 1.5}`.
struct ScaleFactor {
  ScaleFactor() = default;
  ScaleFactor(double all) : values{all} {}
  ScaleFactor(std::initializer_list<double> each) : values(each) {}
  ScaleFactor(std::vector<double> each) : values(std::move(each)) {}

  std::vector<double> values;
};

/// Give either `size` or `scale_factor`.
struct InterpolateOptions {
  /// One size for all the spatial dimensions, or one for each.
  Dims size = {};
  ScaleFactor scale_factor = {};
  InterpolateMode mode = InterpolateMode::nearest;
  /// Lines up the centres of the corner pixels, and not the images' edges. For the linear and cubic modes.
  bool align_corners = false;
  /// Samples by the ratio of the sizes, which were rounded down, and not by `scale_factor` itself.
  bool recompute_scale_factor = false;
  /// Widens the filter when shrinking, as Pillow does. For `bilinear` and `bicubic`.
  bool antialias = false;
};

/// The input, resampled to other spatial sizes.
Tensor interpolate(const Tensor& input, const InterpolateOptions& options, Site site = {});

/// How [a, b, c] goes on to the left: `reflect` with b, `replicate` with a, and `circular` with c.
enum class PadMode : std::uint8_t { constant, reflect, replicate, circular };

/// The options of pad.
struct PadOptions {
  PadMode mode = PadMode::constant;
  /// For `constant`.
  Scalar value = 0;
};

/// `widths` has a pair (before, after) for each dimension from the last one backward: {left, right, top,
/// bottom}. A negative width cuts. Modes other than `constant` pad all but the first one or two dimensions.
Tensor pad(const Tensor& input, const std::vector<std::int64_t>& widths, const PadOptions& options = {},
           Site site = {});

}  // namespace reel
