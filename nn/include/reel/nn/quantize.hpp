#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include "reel/nn/quantized.hpp"

// Turning a trained float32 model into one that predicts in int8.

namespace reel::nn {

/// The options of `nn::quantize`.
struct QuantizeModelOptions {
  /// Patterns (see `name_matches`) of layers that stay as they are. Each must fit one.
  std::vector<std::string> skip = {};
  /// Lists of layers, such as {"conv1", "bn1"}, of which each takes the output of the one before, and is all
  /// that reads it. They may then run as one. The layers of a Sequential need no list.
  std::vector<std::vector<std::string>> fuse = {};
};

/// What has become of a model's Linear and Conv2d layers, by their paths.
struct QuantizationReport {
  /// Those that are now int8.
  std::vector<std::string> quantized;
  /// The others, each with the reason.
  std::vector<std::pair<std::string, std::string>> left_in_float;
};

/// Runs the model on the samples [N, ...] to find the range of each layer's input, and replaces its Linear
/// and Conv2d layers with quantized ones. These absorb a batch norm, a ReLU and a max pooling that follow,
/// whose places an Identity takes. References to all those layers end. The model is left in eval mode.
///
/// Only a layer in a Sequential, in a ResNet's blocks, or taken with `submodule` can be replaced. After an
/// Error, as when none can, the model computes what it did before.
QuantizationReport quantize(Module& model, const Tensor& samples, const QuantizeModelOptions& options = {});
/// The same for a model of several inputs, or for batches from a loader: `calibrate` runs it on the samples.
QuantizationReport quantize(Module& model, const std::function<void()>& calibrate,
                            const QuantizeModelOptions& options = {});

/// Gives a new float32 model the layers and the values of a quantized one's `state_dict`. `fuse` must be as
/// it was then. After an Error, make the model anew.
void load_quantized(Module& model, const StateDict& state, const QuantizeModelOptions& options = {});

}  // namespace reel::nn
