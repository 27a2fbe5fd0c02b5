#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "reel/autograd/tensor.hpp"
#include "reel/core/generator.hpp"

// torchvision's transforms, for one image [channels, height, width] of uint8 or float32 on the CPU. A result
// may share the image's memory. The random ones draw from the default generator unless they are given one.

namespace reel::data {

/// Bilinear, with antialiasing. It records no gradient.
Tensor resize(const Tensor& image, std::int64_t height, std::int64_t width);
/// The image must be at least that large.
Tensor center_crop(const Tensor& image, std::int64_t height, std::int64_t width);
/// float32; bytes are scaled to 0..1.
Tensor to_float_image(const Tensor& image);
/// (to_float_image(image) - mean) / std, with one number for each channel, or one for all.
Tensor normalize_image(const Tensor& image, const std::vector<double>& mean, const std::vector<double>& std);

/// The options of the random flips.
struct RandomFlipOptions {
  /// The chance of a flip.
  double p = 0.5;
  Generator* generator = nullptr;
};

/// May swap left and right.
Tensor random_horizontal_flip(const Tensor& image, const RandomFlipOptions& options = {});
/// May swap top and bottom.
Tensor random_vertical_flip(const Tensor& image, const RandomFlipOptions& options = {});

/// The options of random_crop.
struct RandomCropOptions {
  /// Zeros that are first added on each side.
  std::int64_t padding = 0;
  Generator* generator = nullptr;
};

/// A part of that size, from a random place.
Tensor random_crop(const Tensor& image, std::int64_t height, std::int64_t width,
                   const RandomCropOptions& options = {});

/// The options of random_resized_crop.
struct RandomResizedCropOptions {
  /// The least and the most of the image's area.
  std::array<double, 2> scale = {0.08, 1};
  /// The least and the most of the crop's width over its height.
  std::array<double, 2> ratio = {3.0 / 4, 4.0 / 3};
  Generator* generator = nullptr;
};

/// A part of random size and shape, resized.
Tensor random_resized_crop(const Tensor& image, std::int64_t height, std::int64_t width,
                           const RandomResizedCropOptions& options = {});

}  // namespace reel::data
