#pragma once

#include <cstdint>
#include <optional>

#include "reel/nn/module.hpp"

// Norms that treat each sample by itself, and so work alike in training and eval mode. A weight starts at 1
// and a bias at 0; each is undefined where the options leave it out.

namespace reel::nn {

/// The options of LayerNorm.
struct LayerNormOptions {
  double eps = 1e-5;
  /// Whether it learns a weight and a bias.
  bool elementwise_affine = true;
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// Normalises over the input's last dimensions, which must be `normalized_shape`.
class LayerNorm : public Module {
 public:
  explicit LayerNorm(const Shape& normalized_shape, const LayerNormOptions& options = {}, Site site = {});

  Tensor& weight;  ///< normalized_shape
  Tensor& bias;    ///< normalized_shape

  // The constructor's arguments.
  const Shape& normalized_shape() const { return normalized_shape_; }
  const LayerNormOptions& options() const { return options_; }
  /// Gives the parameters their first values again.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  Shape normalized_shape_;
  LayerNormOptions options_;
};

/// The options of GroupNorm.
struct GroupNormOptions {
  double eps = 1e-5;
  /// Whether it learns a weight and a bias.
  bool affine = true;
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// Normalises each of `num_groups` runs of channels of [N, C, ...].
class GroupNorm : public Module {
 public:
  GroupNorm(std::int64_t num_groups, std::int64_t num_channels, const GroupNormOptions& options = {},
            Site site = {});

  Tensor& weight;  ///< [C]
  Tensor& bias;    ///< [C]

  // The constructor's arguments.
  std::int64_t num_groups() const { return num_groups_; }
  std::int64_t num_channels() const { return num_channels_; }
  const GroupNormOptions& options() const { return options_; }
  /// Gives the parameters their first values again.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  std::int64_t num_groups_;
  std::int64_t num_channels_;
  GroupNormOptions options_;
};

/// The options of RMSNorm.
struct RMSNormOptions {
  /// When left out, the machine epsilon of the type that it computes in.
  std::optional<double> eps = {};
  /// Whether it learns a weight.
  bool elementwise_affine = true;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// Divides by the root of the mean square over the input's last dimensions, which must be `normalized_shape`.
class RMSNorm : public Module {
 public:
  explicit RMSNorm(const Shape& normalized_shape, const RMSNormOptions& options = {}, Site site = {});

  Tensor& weight;  ///< normalized_shape

  // The constructor's arguments.
  const Shape& normalized_shape() const { return normalized_shape_; }
  const RMSNormOptions& options() const { return options_; }
  /// Gives the parameters their first values again.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  Shape normalized_shape_;
  RMSNormOptions options_;
};

}  // namespace reel::nn
