#include "precision.hpp"

#include <limits>

#include "config/conform.hpp"
#include "config/json_path.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/cuda.hpp"

namespace reel::experiment {
namespace {

DType precision_of(const Json& name) {
  if (name.is_null()) return float32;
  const std::string word = conform_part("precision", name, precision_option().schema).string();
  return word == "fp16" ? float16 : word == "bf16" ? bfloat16 : float32;
}

void add_scaler(const Section& config, Experiment& experiment) {
  const Json& options = config.value_or("amp", conform(Config(Json::Object()), amp_option().schema));
  if (!options["enabled"].boolean()) return;
  if (experiment.optimizer->needs_closure()) {
    config.refuse("optimizer",
                  text("{} takes many gradients in a step, so it cannot skip one that overflows, as the loss "
                       "scaling of fp16 needs; set precision to fp32 or bf16, or use another optimizer",
                       config["optimizer"]["type"].string()));
  }
  // The trainer watches for a stall itself, at the moments when it reads the losses anyway.
  experiment.plan.max_consecutive_skips = options["max_consecutive_skips"].integer();
  experiment.scaler = blame("amp", [&] {
    return amp::GradScaler({.init_scale = options["init_scale"].number(),
                            .growth_factor = options["growth_factor"].number(),
                            .backoff_factor = options["backoff_factor"].number(),
                            .growth_interval = options["growth_interval"].integer(),
                            .max_consecutive_skips = 0});
  });
  experiment.scaler.set_parameter_names(experiment.model->named_parameters());
}

}  // namespace

Option precision_option() { return {"precision", schema::word({"fp32", "bf16", "fp16"}), "fp32"}; }

Option amp_option() {
  const amp::GradScalerOptions usual;
  const Range of_scale{.min = 0, .max = std::numeric_limits<float>::max(), .excludes_min = true};
  const Range of_backoff{.min = 0, .max = 1, .excludes_min = true, .excludes_max = true};
  return {"amp", schema::object({
                     {"init_scale", schema::number(of_scale), usual.init_scale},
                     {"growth_factor", schema::number({.min = 1, .excludes_min = true}), usual.growth_factor},
                     {"backoff_factor", schema::number(of_backoff), usual.backoff_factor},
                     {"growth_interval", schema::count(), usual.growth_interval},
                     {"enabled", schema::boolean(), usual.enabled},
                     {"max_consecutive_skips", schema::count(0), usual.max_consecutive_skips},
                 })};
}

DType usable_precision(const TrainedModel& trained) {
  const DType precision = precision_of(trained.config["precision"]);
  const Device device = trained.device;
  return precision == bfloat16 && device.is_cuda() && !cuda::is_bf16_supported(device) ? float32 : precision;
}

void set_precision(const Section& config, Experiment& experiment) {
  experiment.precision = precision_of(config["precision"]);
  if (const Device device = experiment.device;
      experiment.precision == bfloat16 && device.is_cuda() && !cuda::is_bf16_supported(device)) {
    const cuda::DeviceProperties& card = cuda::get_device_properties(device);
    config.refuse("precision", text("{} ({}) has compute capability {}.{}, and bf16 needs 8.0; use fp16",
                                    device, card.name, card.major, card.minor));
  }
  if (experiment.precision != float32 && config["loss"]["type"].string() == "bce") {
    config.refuse("loss", text("bce is unsafe in {}, which rounds a probability near 1 to 1, where it has no "
                               "gradient; use bce_with_logits and remove the model's last sigmoid, or set "
                               "precision to fp32",
                               config["precision"].string()));
  }
  if (experiment.precision == float16) {
    add_scaler(config, experiment);
  } else if (!config["amp"].is_null()) {
    // No error, so that --set can give an fp16 run's config.json another precision.
    experiment.warnings.push_back(
        text("amp: has no effect, since precision is {}, and only fp16 scales the loss",
             config["precision"].string()));
  }
}

}  // namespace reel::experiment
