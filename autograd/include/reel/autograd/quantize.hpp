#pragma once

#include <cstdint>
#include <optional>

#include "reel/autograd/tensor.hpp"

// Floats as 8-bit integers. These work on any device, compute in float32, and record no gradient.

namespace reel {

/// Integers that stand for `(values - zero_point) * scale`.
struct QuantizedTensor {
  /// int8 or uint8: PyTorch's `int_repr()`.
  Tensor values;
  /// float32: 0-d, or one for each index along `axis`.
  Tensor scale;
  /// int64, in the shape of `scale`.
  Tensor zero_point;
  /// The dimension of the channels; none where one scale serves the whole tensor.
  std::optional<std::int64_t> axis = {};
};

/// `clamp(round(x / scale) + zero_point)`, as `torch.quantize_per_tensor`. Halves round to even, infinities
/// saturate, and NaN throws Error.
QuantizedTensor quantize(const Tensor& x, double scale, std::int64_t zero_point, DType dtype = int8,
                         Site site = {});
/// The same with a scale and a zero point for each index along `axis`, as `torch.quantize_per_channel`.
QuantizedTensor quantize(const Tensor& x, const Tensor& scales, const Tensor& zero_points, std::int64_t axis,
                         DType dtype = int8, Site site = {});

/// How `quantize` chooses scales and zero points.
struct QuantizeOptions {
  /// int8 or uint8.
  DType dtype = int8;
  /// Gives each index along this dimension its own.
  std::optional<std::int64_t> axis = {};
  /// Puts zero in the middle of the integers' range, as is usual for weights.
  bool symmetric = false;
};

/// Spreads x's range, widened to hold 0, over the integers, as PyTorch's `MinMaxObserver` does. x must be
/// finite, and may be constant or empty.
QuantizedTensor quantize(const Tensor& x, const QuantizeOptions& options = {}, Site site = {});

/// The float32 numbers that the integers stand for.
Tensor dequantize(const QuantizedTensor& quantized, Site site = {});

}  // namespace reel
