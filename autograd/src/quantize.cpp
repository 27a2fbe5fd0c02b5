#include "reel/autograd/quantize.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"

namespace reel {
namespace {

struct Limits {
  std::int64_t low;
  std::int64_t high;
};

Limits limits_of(const char* op, DType dtype) {
  if (dtype == int8) return {INT8_MIN, INT8_MAX};
  if (dtype == uint8) return {0, UINT8_MAX};
  fail("{}: the integers are {}; use int8 or uint8", op, dtype);
}

Tensor floats_of(const Tensor& x, Site site) {
  if (!x.is_floating_point()) fail("quantize: the tensor is {}; convert it to float32", x.dtype());
  Tensor floats = x.detach().to(float32, site);
  if (isnan(floats, site).any().item<bool>(site))
    fail("quantize: the tensor holds NaN, which no integer stands for; replace it first");
  return floats;
}

int channel_dim(const char* op, std::int64_t axis, const Shape& shape) {
  if (shape.size() == 0) fail("{}: a 0-d tensor has no axis {}; leave the axis out", op, axis);
  return wrap_dim(op, axis, shape.size());
}

/// Checked scales and zero points, as float32 that broadcasts to the tensor.
struct Steps {
  Tensor scale;
  Tensor zero_point;
};

Steps steps_for(const char* op, const Tensor& x, const QuantizedTensor& given, DType dtype, Site site) {
  const Limits limits = limits_of(op, dtype);
  Shape wanted;
  Shape spread = Shape::filled(x.dim(), 1);
  if (given.axis) {
    const int dim = channel_dim(op, *given.axis, x.shape());
    wanted.push_back(spread[dim] = x.size(dim));
  }
  if (given.scale.shape() != wanted || given.zero_point.shape() != wanted) {
    fail("{}: the scales are {} and the zero points {}; for {} with {}, both must be {}", op,
         given.scale.shape(), given.zero_point.shape(), x.shape(),
         given.axis ? text("axis {}", *given.axis) : "no axis", wanted);
  }
  if (given.zero_point.is_floating_point())
    fail("{}: the zero points are {}; give integers", op, given.zero_point.dtype());
  for (const double scale : given.scale.to_vector<double>(site)) {
    // Below the smallest normal number, 1 / scale may be infinite.
    if (!(scale >= std::numeric_limits<float>::min() && scale <= std::numeric_limits<float>::max()))
      fail("{}: a scale is {}; use a positive number within float32's range", op, scale);
  }
  for (const std::int64_t zero_point : given.zero_point.to_vector<std::int64_t>(site)) {
    if (zero_point < limits.low || zero_point > limits.high)
      fail("{}: a zero point is {}; for {} use {} to {}", op, zero_point, dtype, limits.low, limits.high);
  }
  const auto placed = [&](const Tensor& numbers) {
    return numbers.detach().to(x.device(), float32, site).reshape(spread, site);
  };
  return {placed(given.scale), placed(given.zero_point)};
}

/// Fills in the values of `result`.
QuantizedTensor rounded(const Tensor& floats, QuantizedTensor result, DType dtype, Site site) {
  const Steps steps = steps_for("quantize", floats, result, dtype, site);
  const Limits limits = limits_of("quantize", dtype);
  // PyTorch multiplies by the inverse, which rounds some values otherwise than a division.
  const Tensor whole = floats.mul(steps.scale.reciprocal(site), site).round(site).add(steps.zero_point, site);
  result.values = whole.clamp(limits.low, limits.high, site).to(dtype, site);
  result.scale = result.scale.detach().to(floats.device(), float32, site).clone(site);
  result.zero_point = result.zero_point.to(floats.device(), int64, site).clone(site);
  if (result.axis) result.axis = channel_dim("quantize", *result.axis, floats.shape());
  return result;
}

/// The scale and the zero point for values from `low` to `high`, between which 0 lies.
std::pair<float, std::int64_t> cover(float low, float high, Limits limits, bool symmetric) {
  if (std::isinf(low) || std::isinf(high))
    fail("quantize: the tensor holds an infinity, so no scale covers it; clamp it, or give a scale");
  // A floor, so that a tensor of zeros divides by no zero.
  constexpr float least = std::numeric_limits<float>::epsilon();
  const auto steps = static_cast<float>(limits.high - limits.low);
  if (symmetric)
    return {std::max(std::max(-low, high) / (steps / 2), least), (limits.low + limits.high + 1) / 2};
  const float scale =
      std::max(std::isinf(high - low) ? high / steps - low / steps : (high - low) / steps, least);
  const std::int64_t zero_point = limits.low - static_cast<std::int64_t>(std::nearbyint(low / scale));
  return {scale, std::clamp(zero_point, limits.low, limits.high)};
}

}  // namespace

QuantizedTensor quantize(const Tensor& x, double scale, std::int64_t zero_point, DType dtype, Site site) {
  return rounded(floats_of(x, site), {{}, tensor(scale, {.dtype = float64}), tensor(zero_point)}, dtype,
                 site);
}

QuantizedTensor quantize(const Tensor& x, const Tensor& scales, const Tensor& zero_points, std::int64_t axis,
                         DType dtype, Site site) {
  return rounded(floats_of(x, site), {{}, scales, zero_points, axis}, dtype, site);
}

QuantizedTensor quantize(const Tensor& x, const QuantizeOptions& options, Site site) {
  const Limits limits = limits_of("quantize", options.dtype);
  const Tensor floats = floats_of(x, site);
  const Tensor channels = options.axis
                              ? floats.movedim(channel_dim("quantize", *options.axis, x.shape()), 0, site)
                              : floats.reshape({1, x.numel()}, site);
  const std::int64_t count = channels.size(0);
  std::vector<float> scales(count, 1);
  std::vector<std::int64_t> zero_points(count);
  if (x.numel() > 0) {
    const Tensor rows = channels.reshape({count, -1}, site);
    const std::vector<float> lows = rows.amin(1, false, site).to_vector<float>(site);
    const std::vector<float> highs = rows.amax(1, false, site).to_vector<float>(site);
    for (std::int64_t i = 0; i < count; ++i) {
      std::tie(scales[i], zero_points[i]) =
          cover(std::min(lows[i], 0.0F), std::max(highs[i], 0.0F), limits, options.symmetric);
    }
  }
  const Shape shape = options.axis ? Shape{count} : Shape();
  return rounded(floats, {{}, tensor(scales).view(shape), tensor(zero_points).view(shape), options.axis},
                 options.dtype, site);
}

Tensor dequantize(const QuantizedTensor& quantized, Site site) {
  const Tensor& values = quantized.values;
  const Steps steps = steps_for("dequantize", values, quantized, values.dtype(), site);
  return values.to(float32, site).sub(steps.zero_point, site).mul(steps.scale, site);
}

}  // namespace reel
