#pragma once

#include <cstdint>
#include <memory>

#include "reel/nn/batch_norm.hpp"
#include "reel/nn/conv.hpp"
#include "reel/nn/linear.hpp"

// Layers that compute in 8-bit integers, on the CPU, and refuse a backward pass. `nn::quantize` puts them
// into a model.

namespace reel::detail {
class PackedLayer;
struct QuantizedAccess;
}  // namespace reel::detail

namespace reel::nn {

/// The least and the greatest input that a layer expects. Inputs beyond are taken for the nearest inside.
struct InputRange {
  double min = 0;
  double max = 0;
};

/// What follows a float layer, and becomes part of its quantized form.
struct QuantizedLayerOptions {
  /// Is folded into the weight and the bias, with its running statistics.
  const BatchNorm* batch_norm = nullptr;
  /// Whether negative results become 0.
  bool relu = false;
  /// For a convolution: the kernel size and the stride of a max pooling.
  Size2d max_pool = 1;
};

/// What QuantizedLinear and QuantizedConv2d share. They round their input to uint8, sum its products with the
/// weight in int32, and give float32. Threads may call one at once.
class QuantizedLayer : public Module {
 public:
  QuantizedLayer(QuantizedLayer&& other) noexcept;
  ~QuantizedLayer() override;

  // All are buffers.
  Tensor& weight;            ///< int8, in the float layer's shape
  Tensor& weight_scale;      ///< one for each output; the weight's zero point is 0
  Tensor& bias;              ///< one for each output
  Tensor& input_scale;       ///< 0-d
  Tensor& input_zero_point;  ///< 0-d int64

 private:
  friend class QuantizedLinear;
  friend class QuantizedConv2d;
  friend class detail::PackedLayer;
  friend struct detail::QuantizedAccess;

  /// The `input_scale` and `input_zero_point` of a layer that is handed bytes; undefined where none is.
  struct Handover {
    Tensor scale;
    Tensor zero_point;
  };

  QuantizedLayer(const char* layer, const Tensor& float_weight, const Tensor& float_bias, InputRange range,
                 const Conv2dOptions& geometry, const QuantizedLayerOptions& options);

  /// The result, of this shape, for images [N, C, H, W].
  Tensor convolve(const Tensor& images, const Shape& shape, bool may_give_bytes);
  /// The end of `extra_repr`.
  std::string quantization_repr() const;

  const char* layer_;
  bool relu_;
  Size2d max_pool_;
  Handover taken_;
  Handover given_;
  std::unique_ptr<detail::PackedLayer> packed_;
};

/// A Linear in int8. Only one that gets [N, in_features] can have a batch norm folded in.
class QuantizedLinear : public QuantizedLayer {
 public:
  /// Reads the float layer, and keeps nothing of it.
  QuantizedLinear(const Linear& linear, InputRange range, const QuantizedLayerOptions& options = {});

  /// The size of the input's last dimension.
  std::int64_t in_features() const { return weight.size(1); }
  /// The size of the output's last dimension.
  std::int64_t out_features() const { return weight.size(0); }

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;
};

/// A Conv2d in int8, which pads with zeros. Its result is channels-last in memory.
class QuantizedConv2d : public QuantizedLayer {
 public:
  /// Reads the float layer, and keeps nothing of it.
  QuantizedConv2d(const Conv2d& conv, InputRange range, const QuantizedLayerOptions& options = {});

  /// The input's channels, in all groups together.
  std::int64_t in_channels() const { return weight.size(1) * options_.groups; }
  /// The number of filters.
  std::int64_t out_channels() const { return weight.size(0); }
  /// The height and width of a filter.
  Size2d kernel_size() const { return {weight.size(2), weight.size(3)}; }
  /// Those of the float layer.
  const Conv2dOptions& options() const { return options_; }

  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 private:
  Conv2dOptions options_;
};

}  // namespace reel::nn
