#pragma once

#include <cstdint>
#include <optional>

#include "reel/autograd/tensor.hpp"

// Images are [N, C, H, W], or [C, H, W] for one, and signals [N, C, L] or [C, L]. A result is channels-last
// in memory when an input is.

namespace reel {

/// The options of max_pool2d.
struct MaxPool2dOptions {
  /// The kernel's size when left out.
  std::optional<Size2d> stride = {};
  Size2d padding = 0;
  Size2d dilation = 1;
  bool ceil_mode = false;
};

/// The gradient goes to the first of equal maxima. NaN wins.
Tensor max_pool2d(const Tensor& input, Size2d kernel_size, const MaxPool2dOptions& options = {},
                  Site site = {});

/// Also gives the int64 place of each maximum in its image, as row * W + column.
ValuesAndIndices max_pool2d_with_indices(const Tensor& input, Size2d kernel_size,
                                         const MaxPool2dOptions& options = {}, Site site = {});

/// The options of max_pool1d.
struct MaxPool1dOptions {
  /// The kernel's size when left out.
  std::optional<std::int64_t> stride = {};
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
  bool ceil_mode = false;
};

/// The maximum of each window of a sequence.
Tensor max_pool1d(const Tensor& input, std::int64_t kernel_size, const MaxPool1dOptions& options = {},
                  Site site = {});
/// The same, with the place of each maximum.
ValuesAndIndices max_pool1d_with_indices(const Tensor& input, std::int64_t kernel_size,
                                         const MaxPool1dOptions& options = {}, Site site = {});

/// The options of avg_pool2d.
struct AvgPool2dOptions {
  /// The kernel's size when left out.
  std::optional<Size2d> stride = {};
  Size2d padding = 0;
  bool ceil_mode = false;
  /// Whether the zeros of the padding count in the mean.
  bool count_include_pad = true;
  /// Divides each window's sum by this, and not by its size.
  std::optional<std::int64_t> divisor_override = {};
};

/// The mean of each window of an image.
Tensor avg_pool2d(const Tensor& input, Size2d kernel_size, const AvgPool2dOptions& options = {},
                  Site site = {});

/// The options of avg_pool1d.
struct AvgPool1dOptions {
  /// The kernel's size when left out.
  std::optional<std::int64_t> stride = {};
  std::int64_t padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;
};

/// The mean of each window of a sequence.
Tensor avg_pool1d(const Tensor& input, std::int64_t kernel_size, const AvgPool1dOptions& options = {},
                  Site site = {});

// Adaptive pooling chooses the windows that give `output_size`. They overlap where the sizes do not divide.
Tensor adaptive_avg_pool2d(const Tensor& input, Size2d output_size, Site site = {});
Tensor adaptive_avg_pool1d(const Tensor& input, std::int64_t output_size, Site site = {});
Tensor adaptive_max_pool2d(const Tensor& input, Size2d output_size, Site site = {});
Tensor adaptive_max_pool1d(const Tensor& input, std::int64_t output_size, Site site = {});

}  // namespace reel
