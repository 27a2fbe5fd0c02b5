#include "batch_norms.hpp"

#include "config/json_path.hpp"
#include "model/build.hpp"
#include "reel/core/fail.hpp"
#include "reel/nn/batch_norm.hpp"

namespace reel::experiment {

void check_batch_norms(const Section& config, nn::Module& model, const LayerContext& context) {
  if (context.input_shape[0] > 1) return;
  const bool is_list = config["model"].kind() == Json::Kind::list && dynamic_cast<nn::Sequential*>(&model);
  std::vector<HookHandle> hooks;
  for (const auto& [name, module] : model.named_modules()) {
    auto* norm = dynamic_cast<nn::BatchNorm*>(module);
    if (!norm || norm->has_frozen_buffers()) continue;
    const std::string path = is_list ? child_path("model", name.substr(0, name.find('.'))) : "model";
    const std::string subject = name.empty() ? "the batch norm" : "the batch norm " + name;
    hooks.push_back(norm->register_forward_pre_hook([path, subject](nn::Module&, const Tensor& x) {
      if (x.numel() > x.size(0) * x.size(1)) return;
      throw ConfigError(path,
                        text("{} needs more than one value for each channel, but a sample arrives as {}, "
                             "and some batch has a single sample; change train.batch_size",
                             subject, x.shape().slice(1, x.dim())));
    }));
  }
  if (!hooks.empty()) probe(model, context);
  for (const HookHandle& hook : hooks) hook.remove();
}

}  // namespace reel::experiment
