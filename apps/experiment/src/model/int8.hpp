#pragma once

#include <string>
#include <vector>

#include "reel/nn/module.hpp"

// What a config's model needs beyond `nn::quantize`.

namespace reel::experiment {

/// The layers of each `residual`, which run one after another though it is no plain Sequential.
std::vector<std::vector<std::string>> residual_branches(const nn::Module& model);

/// The output of the layer at that path as floats, where it hands bytes to the next quantized one.
Tensor dequantized_output(const nn::Module& model, const std::string& path, const Tensor& output);

}  // namespace reel::experiment
