#include "quantized/places.hpp"

#include "reel/core/error.hpp"
#include "reel/nn/linear.hpp"
#include "reel/nn/resnet.hpp"

namespace reel::detail {
namespace {

/// A BasicBlock whose ReLU serves one place, and whose layers may be of any class.
class QuantizableBlock : public nn::Module {
 public:
  explicit QuantizableBlock(nn::BasicBlock& block)
      : branch_{&submodule("conv1", std::move(block.conv1)), &submodule("bn1", std::move(block.bn1)),
                &submodule("relu", nn::ReLU()), &submodule("conv2", std::move(block.conv2)),
                &submodule("bn2", std::move(block.bn2))},
        downsample_(block.downsample ? &submodule("downsample", std::move(*block.downsample)) : nullptr) {}

  Tensor forward(const Tensor& x) override {
    const Site site = call_site();
    Tensor y = x;
    for (const nn::Submodule* layer : branch_) y = (*layer)(y, site);
    return y.add(downsample_ ? (*downsample_)(x, site) : x, site).relu(site);
  }

  static constexpr std::size_t branch_length = 5;

 private:
  std::array<nn::Submodule*, branch_length> branch_;
  nn::Submodule* downsample_;
};

bool is_in_sequential(nn::Module& model, const std::string& path) {
  const std::size_t dot = path.rfind('.');
  return dynamic_cast<nn::Sequential*>(
      &model.get_submodule(dot == std::string::npos ? "" : path.substr(0, dot)));
}

/// A parent tells only by refusing, so this takes the layer out, offers another, and puts it back.
template <class Layer>
bool gives_way(nn::Module& model, const std::string& path) {
  Layer* layer = exactly<Layer>(model.get_submodule(path));
  if (!layer) return false;
  Layer kept(std::move(*layer));
  bool is_taken = true;
  try {
    model.set_submodule(path, std::make_unique<nn::Identity>());
  } catch (const Error&) {
    is_taken = false;
  }
  model.set_submodule(path, std::move(kept));
  return is_taken;
}

}  // namespace

void open_blocks(nn::Module& model, const std::function<bool(const std::string& path)>& is_wanted) {
  std::vector<std::string> paths;
  for (const auto& [path, module] : model.named_modules()) {
    const auto* block = exactly<nn::BasicBlock>(*module);
    if (block && !path.empty() && is_in_sequential(model, path) && !block->has_hooks() &&
        !block->relu.has_hooks() && is_wanted(path))
      paths.push_back(path);
  }
  for (const std::string& path : paths)
    model.set_submodule(path, std::make_unique<QuantizableBlock>(model.get_submodule<nn::BasicBlock>(path)));
}

std::vector<LayerChain> chains_in(nn::Module& model) {
  std::vector<LayerChain> chains;
  for (const auto& [path, module] : model.named_modules()) {
    const bool is_block = exactly<QuantizableBlock>(*module) != nullptr;
    if (!is_block && !exactly<nn::Sequential>(*module)) continue;
    LayerChain& chain = chains.emplace_back();
    for (const nn::Module* child : module->children())
      chain.push_back(path.empty() ? child->name() : path + "." + child->name());
    if (is_block) chain.resize(QuantizableBlock::branch_length);
  }
  return chains;
}

bool is_replaceable(nn::Module& model, const std::string& path) {
  if (path.empty()) return false;
  return is_in_sequential(model, path) || gives_way<nn::Linear>(model, path) ||
         gives_way<nn::Conv2d>(model, path) || gives_way<nn::BatchNorm1d>(model, path) ||
         gives_way<nn::BatchNorm2d>(model, path) || gives_way<nn::ReLU>(model, path) ||
         gives_way<nn::MaxPool2d>(model, path);
}

}  // namespace reel::detail
