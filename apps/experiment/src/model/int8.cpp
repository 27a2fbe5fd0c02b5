#include "model/int8.hpp"

#include "reel/nn/quantized.hpp"
#include "reel/nn/quantized_access.hpp"
#include "reel/nn/sequential.hpp"

namespace reel::experiment {

std::vector<std::vector<std::string>> residual_branches(const nn::Module& model) {
  std::vector<std::vector<std::string>> branches;
  for (const auto& [path, module] : model.named_modules()) {
    if (module->type_name() != "Residual" || !dynamic_cast<const nn::Sequential*>(module)) continue;
    auto& branch = branches.emplace_back();
    for (const nn::Module* layer : module->children())
      branch.push_back(path.empty() ? layer->name() : path + "." + layer->name());
  }
  return branches;
}

Tensor dequantized_output(const nn::Module& model, const std::string& path, const Tensor& output) {
  if (output.dtype() != uint8) return output;
  const nn::QuantizedLayer* source = nullptr;
  for (const auto& [name, module] : model.named_modules()) {
    if (const auto* layer = dynamic_cast<const nn::QuantizedLayer*>(module)) source = layer;
    if (name == path) break;
  }
  return source ? detail::QuantizedAccess::as_floats(*source, output) : output;
}

}  // namespace reel::experiment
