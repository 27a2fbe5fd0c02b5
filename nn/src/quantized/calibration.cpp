#include "quantized/calibration.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include "reel/autograd/modes.hpp"
#include "reel/core/fail.hpp"

namespace reel::detail {
namespace {

/// Hooks that go at the end of the scope.
struct Hooks {
  Hooks() = default;
  Hooks(const Hooks&) = delete;
  Hooks& operator=(const Hooks&) = delete;
  ~Hooks() {
    for (const HookHandle& handle : handles) handle.remove();
  }

  std::vector<HookHandle> handles;
};

void observe(Calibration& calibration, const std::string& path, const Tensor& input) {
  if (input.numel() == 0) return;
  const nn::InputRange range{input.amin().item<double>(), input.amax().item<double>()};
  if (!std::isfinite(range.min) || !std::isfinite(range.max)) {
    fail(
        "quantize: the layer \"{}\" is given NaN or an infinity; check the samples, and the weights before "
        "it",
        path);
  }
  SeenInputs& seen = calibration[path];
  seen.range = {std::min(seen.range.min, range.min), std::max(seen.range.max, range.max)};
  seen.are_matrices = seen.are_matrices && input.dim() == 2;
}

[[noreturn]] void refuse_link(const std::string& from, const std::string& to) {
  fail("quantize: \"{}\" does not always take the output of \"{}\", so they cannot be fused; mend that list",
       to, from);
}

}  // namespace

Calibration calibrate(nn::Module& model, const std::function<void()>& run,
                      const std::vector<LayerChain>& chains) {
  Calibration calibration;
  std::deque<Tensor> handed_on;
  Hooks hooks;
  for (const auto& [path, module] : model.named_modules()) {
    if (!exactly<nn::Linear>(*module) && !exactly<nn::Conv2d>(*module)) continue;
    hooks.handles.push_back(
        module->register_forward_pre_hook([&calibration, path = path](nn::Module&, const Tensor& input) {
          observe(calibration, path, input);
        }));
  }
  for (const LayerChain& chain : chains) {
    for (std::size_t i = 1; i < chain.size(); ++i) {
      Tensor& waiting = handed_on.emplace_back();
      const std::string& from = chain[i - 1];
      const std::string& to = chain[i];
      hooks.handles.push_back(model.get_submodule(from).register_forward_hook(
          [&](nn::Module&, const Tensor&, const Tensor& output) {
            if (std::exchange(waiting, output).defined()) refuse_link(from, to);
          }));
      hooks.handles.push_back(
          model.get_submodule(to).register_forward_pre_hook([&](nn::Module&, const Tensor& input) {
            if (!input.is_same(std::exchange(waiting, Tensor()))) refuse_link(from, to);
          }));
    }
  }
  const NoGrad paused;
  run();
  return calibration;
}

}  // namespace reel::detail
