#pragma once

#include <functional>
#include <string>
#include <typeinfo>
#include <vector>

#include "reel/nn/module.hpp"

// Which layers of a model can be replaced, and which run one after another.

namespace reel::detail {

/// Paths of layers, of which each is all that reads the output of the one before.
using LayerChain = std::vector<std::string>;

/// Null for any other class, even a derived one, whose `forward` may do anything.
template <class Layer>
Layer* exactly(nn::Module& module) {
  return typeid(module) == typeid(Layer) ? static_cast<Layer*>(&module) : nullptr;
}

/// Gives a ResNet blocks that compute the same, under the same names, and whose layers can be replaced.
void open_blocks(nn::Module& model, const std::function<bool(const std::string& path)>& is_wanted);

/// Those that the model's Sequentials and opened blocks make.
std::vector<LayerChain> chains_in(nn::Module& model);

/// For a Linear, a Conv2d, a batch norm, a ReLU or a MaxPool2d. The layer may get a new address.
bool is_replaceable(nn::Module& model, const std::string& path);

}  // namespace reel::detail
