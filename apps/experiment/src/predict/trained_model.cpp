#include "reel/experiment/trained_model.hpp"

#include "config/conform.hpp"
#include "model/build.hpp"
#include "model/int8.hpp"
#include "model/weights.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/generator_scope.hpp"
#include "reel/data/files.hpp"
#include "reel/experiment/run_folder.hpp"
#include "reel/nn/quantize.hpp"
#include "run/saved_preprocessing.hpp"

namespace reel::experiment {
namespace {

/// Only `model` is checked, so the data's type need not be registered.
std::unique_ptr<nn::Module> rebuild(const Json& config, const InputFormat& input, const Registry& registry) {
  constexpr std::int64_t any_batch_size = 2;
  const Schema layers = schema::one_or_list(schema::typed(registry.layers.types()));
  Json values = Json::Object{{"model", conform_part("model", config["model"], layers)}};
  const GeneratorScope own_numbers(0);  // building a model draws weights
  return build_model(Section(values, ""), first_context(registry, input, any_batch_size)).model;
}

}  // namespace

TrainedModel load_trained_model(const std::filesystem::path& run, Device device, const Registry& registry) {
  const RunFolder folder = RunFolder::open(run);
  const std::optional<InputFormat> input = saved_input_format(folder.model());
  if (!input) {
    fail("'{}' does not say what its model takes, so no run wrote it; to start a run from it, use init_from",
         folder.model().string());
  }
  const bool is_int8 = has_int8_weights(folder.model());
  if (is_int8 && !device.is_cpu()) {
    fail("the run '{}' is quantized, and int8 layers run only on the CPU; use that, or on {} the float32 run",
         run.string(), device);
  }
  TrainedModel trained{
      .config = Config::read(folder.config()).values(), .preprocessing = {*input, device}, .device = device};
  try {
    load_preprocessing(folder, trained);
    trained.model = rebuild(trained.config, *input, registry);
    if (is_int8) {
      trained.config.slot("precision") = "fp32";  // as when it was calibrated
      nn::load_quantized(*trained.model, data::load(folder.model()),
                         {.fuse = residual_branches(*trained.model)});
    } else {
      trained.model->load_state_dict(data::load(folder.model()));
    }
  } catch (const Error& error) {
    fail("the run '{}' cannot be loaded: {}", run.string(), error.what());
  }
  place_model(*trained.model, device);
  trained.model->eval();
  return trained;
}

}  // namespace reel::experiment
