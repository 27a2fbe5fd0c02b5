// Replacing a model's float layers. All new layers are made before the first takes its place.

#include "reel/nn/quantize.hpp"

#include <algorithm>
#include <set>

#include "quantized/calibration.hpp"
#include "quantized/packed_layer.hpp"
#include "reel/core/fail.hpp"
#include "reel/nn/activations.hpp"
#include "reel/nn/dropout.hpp"
#include "reel/nn/flatten.hpp"
#include "reel/nn/pooling.hpp"
#include "reel/nn/quantized_access.hpp"

namespace reel::nn {
namespace {

using detail::exactly;
using Paths = std::set<std::string>;

bool tiles(const MaxPool2d& pool) {
  const MaxPool2dOptions& options = pool.options();
  return options.stride.value_or(pool.kernel_size()) == pool.kernel_size() && options.padding == Size2d(0) &&
         options.dilation == Size2d(1) && !options.ceil_mode;
}

class Conversion {
 public:
  Conversion(Module& model, detail::Calibration calibration, Paths kept, const QuantizeModelOptions& options)
      : model_(model), calibration_(std::move(calibration)), kept_(std::move(kept)) {
    detail::open_blocks(model, [this](const std::string& block) {
      return std::ranges::any_of(calibration_, [&](const auto& layer) {
        return layer.first.starts_with(block + ".") && !kept_.contains(layer.first);
      });
    });
    std::vector<detail::LayerChain> chains = detail::chains_in(model);
    chains.insert(chains.end(), options.fuse.begin(), options.fuse.end());
    for (const detail::LayerChain& chain : chains) {
      for (std::size_t i = 1; i < chain.size(); ++i) followers_[chain[i - 1]] = chain[i];
    }
  }

  QuantizationReport run() {
    std::vector<std::string> paths;
    for (const auto& [path, module] : model_.named_modules()) {
      if (dynamic_cast<Linear*>(module) || dynamic_cast<Conv2d*>(module)) paths.push_back(path);
    }
    QuantizationReport report;
    for (const std::string& path : paths) {
      if (const char* reason = obstacle(path)) {
        report.left_in_float.emplace_back(path, reason);
        continue;
      }
      try {
        convert(path);
      } catch (const Error& error) {
        fail("quantize: the layer \"{}\": {}", path, error.what());
      }
      report.quantized.push_back(path);
    }
    for (const auto& [path, layer] : layers_) link(path, *layer);
    for (auto& [path, layer] : layers_) model_.set_submodule(path, std::move(layer));
    for (const std::string& path : absorbed_) model_.set_submodule(path, Identity());
    model_.eval();
    return report;
  }

 private:
  const char* obstacle(const std::string& path) {
    Module& layer = model_.get_submodule(path);
    const auto* conv = exactly<Conv2d>(layer);
    if (kept_.contains(path)) return "it was skipped";
    if (!conv && !exactly<Linear>(layer)) return "it is of a derived class";
    if (layer.has_hooks()) return "it has hooks";
    if (!calibration_.contains(path)) return "it was never called on a sample";
    if (conv && conv->options().padding_mode != PaddingMode::zeros) return "it does not pad with zeros";
    if (conv && conv->options().groups > 1 && conv->weight.size(1) == 1)
      return "it is depthwise, and would fill one lane of the int8 kernel";
    if (path.empty()) return "it is the whole model; put it in a Sequential";
    if (!detail::is_replaceable(model_, path))
      return "its parent holds it as a float layer (in C++, with `add` and not `submodule`)";
    return nullptr;
  }

  /// Takes the layer that follows `last`, if it is of that class and suits, and moves `last` on to it.
  template <class Layer, class Suits>
  const Layer* absorb(std::string& last, const Suits& suits) {
    const auto next = followers_.find(last);
    if (next == followers_.end() || kept_.contains(next->second)) return nullptr;
    const std::string& path = next->second;
    const Layer* layer = exactly<Layer>(model_.get_submodule(path));
    if (!layer || layer->has_hooks() || !suits(*layer) || !detail::is_replaceable(model_, path))
      return nullptr;
    absorbed_.insert(last = path);
    return &model_.get_submodule<Layer>(path);
  }

  void convert(const std::string& path) {
    const detail::SeenInputs& seen = calibration_.at(path);
    const auto* conv = exactly<Conv2d>(model_.get_submodule(path));
    const auto has_statistics = [](const BatchNorm& norm) { return norm.running_mean.defined(); };
    const auto always = [](const Module&) { return true; };
    std::string last = path;
    QuantizedLayerOptions options;
    if (conv) {
      options.batch_norm = absorb<BatchNorm2d>(last, has_statistics);
    } else if (seen.are_matrices) {
      options.batch_norm = absorb<BatchNorm1d>(last, has_statistics);
    }
    // ReLU and max pooling give the same in either order.
    options.relu = absorb<ReLU>(last, always) != nullptr;
    if (const MaxPool2d* pool = conv ? absorb<MaxPool2d>(last, tiles) : nullptr)
      options.max_pool = pool->kernel_size();
    options.relu = options.relu || absorb<ReLU>(last, always);
    if (conv) {
      layers_[path] = std::make_unique<QuantizedConv2d>(*conv, seen.range, options);
    } else {
      layers_[path] =
          std::make_unique<QuantizedLinear>(model_.get_submodule<Linear>(path), seen.range, options);
    }
  }

  /// Whether bytes go through that layer unchanged, in eval mode, with nobody watching.
  bool passes_bytes(const std::string& path) {
    Module& layer = model_.get_submodule(path);
    return absorbed_.contains(path) ||
           (!layer.has_hooks() && (exactly<Identity>(layer) || exactly<Flatten>(layer) ||
                                   exactly<Dropout>(layer) || exactly<Dropout2d>(layer)));
  }

  void link(const std::string& path, QuantizedLayer& layer) {
    auto next = followers_.find(path);
    while (next != followers_.end() && passes_bytes(next->second)) next = followers_.find(next->second);
    if (next != followers_.end() && layers_.contains(next->second))
      detail::QuantizedAccess::hand_bytes(layer, *layers_[next->second]);
  }

  Module& model_;
  detail::Calibration calibration_;
  Paths kept_;
  std::map<std::string, std::string> followers_;
  std::map<std::string, std::unique_ptr<QuantizedLayer>> layers_;
  Paths absorbed_;
};

void check_model(const char* op, const Module& model, const QuantizeModelOptions& options) {
  for (const auto& [name, parameter] : model.named_parameters()) {
    detail::require_cpu_for_int8(op, "the model", parameter);
    if (parameter.dtype() != float32)
      fail("{}: {} is {}; convert the model to float32", op, name, parameter.dtype());
  }
  Paths listed;
  for (const auto& chain : options.fuse) {
    for (const std::string& path : chain) {
      model.get_submodule(path);  // throws for one that is not there
      if (!listed.insert(path).second)
        fail("{}: `fuse` names \"{}\" twice; a layer can have one place", op, path);
    }
  }
}

Paths skipped(const Module& model, const std::vector<std::string>& patterns) {
  Paths paths;
  for (const std::string& pattern : patterns) {
    bool fits_one = false;
    for (const auto& [path, module] : model.named_modules()) {
      if (path.empty() || !name_matches(pattern, path)) continue;
      paths.insert(path);
      fits_one = true;
    }
    if (!fits_one)
      fail("quantize: nothing to skip, since no layer's name fits \"{}\"; mend that pattern", pattern);
  }
  return paths;
}

}  // namespace

QuantizationReport quantize(Module& model, const std::function<void()>& calibrate,
                            const QuantizeModelOptions& options) {
  check_model("quantize", model, options);
  Paths kept = skipped(model, options.skip);
  model.eval();
  QuantizationReport report =
      Conversion(model, detail::calibrate(model, calibrate, options.fuse), std::move(kept), options).run();
  if (!report.quantized.empty()) return report;
  if (report.left_in_float.empty())
    fail("quantize: the model has no float Linear or Conv2d, and only those have an int8 form");
  const auto& [path, reason] = report.left_in_float.back();
  fail("quantize: none of the model's {} Linear and Conv2d layers can be replaced; as for \"{}\", {}",
       report.left_in_float.size(), path, reason);
}

QuantizationReport quantize(Module& model, const Tensor& samples, const QuantizeModelOptions& options) {
  constexpr std::int64_t batch_size = 256;
  if (samples.dim() < 2 || samples.numel() == 0)
    fail("quantize: the samples are {}; give a batch [N, ...] of typical inputs", samples.shape());
  const auto run = [&] {
    for (std::int64_t first = 0; first < samples.size(0); first += batch_size)
      model(samples.slice(0, first, first + batch_size));
  };
  return quantize(model, run, options);
}

void load_quantized(Module& model, const StateDict& state, const QuantizeModelOptions& options) {
  check_model("load_quantized", model, options);
  // The state tells which layers were replaced, and which batch norms were not folded. Ranges come with it.
  detail::Calibration calibration;
  Paths kept;
  for (const auto& [path, module] : model.eval().named_modules()) {
    if (state.contains(path + ".running_mean")) kept.insert(path);
    if (!state.contains(path + ".weight_scale")) continue;
    calibration[path] = {};
    if (const DType dtype = state.at(path + ".weight").dtype(); dtype != int8)
      fail("load_quantized: {}.weight is {}; it must be int8, as it was saved", path, dtype);
  }
  if (calibration.empty())
    fail("load_quantized: the state has no weight_scale for any layer of the model; use load_state_dict");
  const QuantizationReport report = Conversion(model, calibration, kept, options).run();
  model.load_state_dict(state);
  for (const std::string& path : report.quantized)
    detail::QuantizedAccess::pack(model.get_submodule<QuantizedLayer>(path));
}

}  // namespace reel::nn
