#pragma once

#include "reel/autograd/quantize.hpp"
#include "reel/nn/quantized.hpp"

namespace reel::detail {

/// What `nn::quantize` and the runner may do with a quantized layer.
struct QuantizedAccess {
  /// From now on `layer` may give uint8, rounded as `next` would round it, and `next` takes that as it is.
  /// The result of the two together keeps its bits.
  static void hand_bytes(nn::QuantizedLayer& layer, nn::QuantizedLayer& next) {
    // The same tensors, so that loading new values for one layer serves both.
    layer.given_ = next.taken_ = {next.input_scale, next.input_zero_point};
  }
  /// Checks the buffers and packs the weight, which a call otherwise does if they have changed.
  static void pack(nn::QuantizedLayer& layer);
  /// The float32 numbers that an output of the layer stands for.
  static Tensor as_floats(const nn::QuantizedLayer& layer, const Tensor& output) {
    if (output.dtype() != uint8 || !layer.given_.scale.defined()) return output;
    return dequantize({output, layer.given_.scale, layer.given_.zero_point});
  }
};

}  // namespace reel::detail
