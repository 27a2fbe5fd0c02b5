#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"

// Images are [N, C, H, W], or [C, H, W] for one. A result is channels-last in memory when an input is.

namespace reel {

/// The zeros around a convolution's input: `1`, `{1, 2}`, `Padding::same()` or `Padding::valid()`.
class Padding {
 public:
  template <Integer I>
  constexpr Padding(I both) : size_(both) {}
  constexpr Padding(Dims::Entry rows, Dims::Entry columns) : size_(rows, columns) {}
  constexpr Padding(Size2d size) : size_(size) {}

  /// As many as keep the image's size. It needs a stride of 1.
  static constexpr Padding same() {
    Padding padding = 0;
    padding.same_ = true;
    return padding;
  }
  static constexpr Padding valid() { return 0; }

  constexpr bool is_same() const { return same_; }
  constexpr Size2d size() const { return size_; }

 private:
  Size2d size_;
  bool same_ = false;
};

/// The options of conv2d.
struct Conv2dOptions {
  Size2d stride = 1;
  Padding padding = 0;
  Size2d dilation = 1;
  std::int64_t groups = 1;
};

/// Cross-correlation with filters [out channels, C / groups, height, width].
Tensor conv2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const Conv2dOptions& options = {}, Site site = {});

/// The options of conv1d.
struct Conv1dOptions {
  std::int64_t stride = 1;
  /// One number, `Padding::same()` or `Padding::valid()`.
  Padding padding = 0;
  std::int64_t dilation = 1;
  std::int64_t groups = 1;
};

/// For signals [N, C, L], or one [C, L], and filters [out channels, C / groups, length].
Tensor conv1d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
              const Conv1dOptions& options = {}, Site site = {});

/// The options of conv_transpose2d.
struct ConvTranspose2dOptions {
  Size2d stride = 1;
  /// Is cut from each side of the result.
  Size2d padding = 0;
  /// Is added below and to the right. It must be less than the stride or the dilation.
  Size2d output_padding = 0;
  std::int64_t groups = 1;
  Size2d dilation = 1;
};

/// The gradient of `conv2d` for its input, as a layer, with filters [C, out channels / groups, height,
/// width].
Tensor conv_transpose2d(const Tensor& input, const Tensor& weight, const Tensor& bias = {},
                        const ConvTranspose2dOptions& options = {}, Site site = {});

}  // namespace reel
