#pragma once

#include <cstdint>
#include <optional>

#include "reel/autograd/tensor.hpp"

namespace reel {

/// The options of batch_norm.
struct BatchNormOptions {
  Tensor weight = {};
  Tensor bias = {};
  /// Normalises by the batch's own statistics, and moves the running ones, if any, towards them.
  bool training = false;
  double momentum = 0.1;
  double eps = 1e-5;
};

/// Normalises each channel of an input [N, C, ...].
Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormOptions& options = {}, Site site = {});

/// The options of layer_norm and group_norm.
struct NormOptions {
  Tensor weight = {};
  Tensor bias = {};
  double eps = 1e-5;
};

/// Normalises over the input's last dimensions, which must be `normalized_shape`, as the weight and bias are.
Tensor layer_norm(const Tensor& input, const Shape& normalized_shape, const NormOptions& options = {},
                  Site site = {});

/// Normalises each of `num_groups` runs of channels in each sample of [N, C, ...]. Weight and bias are [C].
Tensor group_norm(const Tensor& input, std::int64_t num_groups, const NormOptions& options = {},
                  Site site = {});

/// The options of rms_norm.
struct RmsNormOptions {
  Tensor weight = {};
  /// When left out, the machine epsilon of the type that it computes in.
  std::optional<double> eps = {};
};

/// input / sqrt(mean(input^2) + eps) * weight, over the last dimensions, which must be `normalized_shape`.
Tensor rms_norm(const Tensor& input, const Shape& normalized_shape, const RmsNormOptions& options = {},
                Site site = {});

}  // namespace reel
