#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"

// These need floating-point tensors, but for `hardtanh` and `relu6`. NaN stays NaN. `relu`, `tanh`, `sigmoid`
// and `softmax` are with the tensor's own ops.

namespace reel {

/// Whether `gelu` uses erf itself, or a tanh that is close to it.
enum class GeluApproximation : std::uint8_t { none, tanh };

/// x times the standard normal distribution function at x.
Tensor gelu(const Tensor& x, GeluApproximation approximate = GeluApproximation::none, Site site = {});
/// x * sigmoid(x)
Tensor silu(const Tensor& x, Site site = {});
/// x * tanh(softplus(x))
Tensor mish(const Tensor& x, Site site = {});
/// x above 0, and alpha * (exp(x) - 1) elsewhere.
Tensor elu(const Tensor& x, double alpha = 1, Site site = {});
/// `elu` with the alpha and the scale that keep a mean of 0 and a variance of 1.
Tensor selu(const Tensor& x, Site site = {});
/// x above 0, and negative_slope * x elsewhere.
Tensor leaky_relu(const Tensor& x, double negative_slope = 0.01, Site site = {});
/// `leaky_relu` with learned slopes: one for all, or one for each channel of [N, C, ...].
Tensor prelu(const Tensor& x, const Tensor& weight, Site site = {});

/// The options of softplus.
struct SoftplusOptions {
  double beta = 1;
  /// Where beta * x is above this, the result is x.
  double threshold = 20;
};

/// log(1 + exp(beta * x)) / beta
Tensor softplus(const Tensor& x, const SoftplusOptions& options = {}, Site site = {});
/// log(sigmoid(x)), also far below 0.
Tensor logsigmoid(const Tensor& x, Site site = {});

/// `clamp`, with a gradient of 0 at the bounds.
Tensor hardtanh(const Tensor& x, double min_val = -1, double max_val = 1, Site site = {});
/// hardtanh(x, 0, 6)
Tensor relu6(const Tensor& x, Site site = {});
/// relu6(x + 3) / 6
Tensor hardsigmoid(const Tensor& x, Site site = {});
/// x * hardsigmoid(x)
Tensor hardswish(const Tensor& x, Site site = {});

/// The first half of `dim` times the sigmoid of the second half.
Tensor glu(const Tensor& x, std::int64_t dim = -1, Site site = {});

}  // namespace reel
