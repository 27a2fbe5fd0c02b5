#pragma once

#include <cstdint>
#include <optional>

#include "reel/nn/module.hpp"

namespace reel::detail {
struct BatchNormRun;
}

namespace reel::nn {

/// The options of BatchNorm2d and BatchNorm1d.
struct BatchNorm2dOptions {
  double eps = 1e-5;
  /// A new batch's share in the running statistics. With `std::nullopt` all batches count alike.
  std::optional<double> momentum = 0.1;
  /// Whether it learns a weight and a bias.
  bool affine = true;
  /// Without running statistics, eval mode uses the batch's own too.
  bool track_running_stats = true;
  /// False leaves the bias out, and keeps the weight.
  bool bias = true;
  std::optional<Device> device = {};
  DType dtype = float32;
};
/// The options of each, by its own name.
using BatchNorm1dOptions = BatchNorm2dOptions;

/// What BatchNorm1d and BatchNorm2d share. They normalise each channel by the batch's statistics in training
/// mode, and by their running averages in eval mode or when those are frozen.
class BatchNorm : public Module {
 public:
  // Each is undefined where the options leave it out.
  Tensor& weight;               ///< [C], at first 1
  Tensor& bias;                 ///< [C], at first 0
  Tensor& running_mean;         ///< [C], at first 0
  Tensor& running_var;          ///< [C], unbiased, at first 1
  Tensor& num_batches_tracked;  ///< 0-d int64

  /// The number of channels.
  std::int64_t num_features() const { return num_features_; }
  /// As they were given.
  const BatchNorm2dOptions& options() const { return options_; }
  /// Forgets the batches seen so far.
  void reset_running_stats(Site site = {});
  /// Puts everything back as it was at first.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 protected:
  BatchNorm(int spatial_dims, std::int64_t num_features, const BatchNorm2dOptions& options, Site site);

 private:
  friend struct detail::BatchNormRun;

  int spatial_dims_;
  std::int64_t num_features_;
  BatchNorm2dOptions options_;
};

/// For features [N, C] or signals [N, C, L].
class BatchNorm1d : public BatchNorm {
 public:
  explicit BatchNorm1d(std::int64_t num_features, const BatchNorm1dOptions& options = {}, Site site = {})
      : BatchNorm(1, num_features, options, site) {}
};

/// For images [N, C, H, W].
class BatchNorm2d : public BatchNorm {
 public:
  explicit BatchNorm2d(std::int64_t num_features, const BatchNorm2dOptions& options = {}, Site site = {})
      : BatchNorm(2, num_features, options, site) {}
};

}  // namespace reel::nn
