#pragma once

#include <cstdint>
#include <optional>

#include "reel/autograd/ops/functional/convolution.hpp"
#include "reel/nn/module.hpp"

namespace reel::nn {

/// What a convolution pads with. For the last three, see PadMode.
enum class PaddingMode : std::uint8_t { zeros, reflect, replicate, circular };

/// The options of Conv2d.
struct Conv2dOptions {
  Size2d stride = 1;
  Padding padding = 0;
  Size2d dilation = 1;
  /// The channels are split into this many groups, each with filters of its own.
  std::int64_t groups = 1;
  bool bias = true;
  PaddingMode padding_mode = PaddingMode::zeros;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// `conv2d` with filters that are learnt.
class Conv2d : public Module {
 public:
  Conv2d(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel_size,
         const Conv2dOptions& options = {}, Site site = {});

  Tensor& weight;  ///< [out_channels, in_channels / groups, height, width]
  Tensor& bias;    ///< [out_channels], or undefined

  /// The input's channels, in all groups together.
  std::int64_t in_channels() const { return weight.size(1) * options_.groups; }
  /// The number of filters.
  std::int64_t out_channels() const { return weight.size(0); }
  /// The height and width of a filter.
  Size2d kernel_size() const { return {weight.size(2), weight.size(3)}; }
  /// As they were given.
  const Conv2dOptions& options() const { return options_; }
  /// Draws the weight and the bias anew, uniformly within 1 / sqrt(a filter's elements) of 0.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  Conv2dOptions options_;
};

/// The options of Conv1d.
struct Conv1dOptions {
  std::int64_t stride = 1;
  /// One number, `Padding::same()` or `Padding::valid()`.
  Padding padding = 0;
  std::int64_t dilation = 1;
  std::int64_t groups = 1;
  bool bias = true;
  PaddingMode padding_mode = PaddingMode::zeros;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// Conv2d for signals [N, C, L].
class Conv1d : public Module {
 public:
  Conv1d(std::int64_t in_channels, std::int64_t out_channels, std::int64_t kernel_size,
         const Conv1dOptions& options = {}, Site site = {});

  Tensor& weight;  ///< [out_channels, in_channels / groups, kernel_size]
  Tensor& bias;    ///< [out_channels], or undefined

  // The constructor's arguments.
  std::int64_t in_channels() const { return weight.size(1) * options_.groups; }
  std::int64_t out_channels() const { return weight.size(0); }
  std::int64_t kernel_size() const { return weight.size(2); }
  const Conv1dOptions& options() const { return options_; }
  /// Draws the parameters anew.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  Conv1dOptions options_;
};

/// The options of ConvTranspose2d.
struct ConvTranspose2dOptions {
  Size2d stride = 1;
  /// Is cut from each side of the result.
  Size2d padding = 0;
  /// Is added below and to the right. It must be less than the stride or the dilation.
  Size2d output_padding = 0;
  std::int64_t groups = 1;
  bool bias = true;
  Size2d dilation = 1;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// `conv_transpose2d` with filters that are learnt.
class ConvTranspose2d : public Module {
 public:
  ConvTranspose2d(std::int64_t in_channels, std::int64_t out_channels, Size2d kernel_size,
                  const ConvTranspose2dOptions& options = {}, Site site = {});

  Tensor& weight;  ///< [in_channels, out_channels / groups, height, width]
  Tensor& bias;    ///< [out_channels], or undefined

  // The constructor's arguments.
  std::int64_t in_channels() const { return weight.size(0); }
  std::int64_t out_channels() const { return weight.size(1) * options_.groups; }
  Size2d kernel_size() const { return {weight.size(2), weight.size(3)}; }
  const ConvTranspose2dOptions& options() const { return options_; }
  /// Draws the parameters anew.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  ConvTranspose2dOptions options_;
};

}  // namespace reel::nn
