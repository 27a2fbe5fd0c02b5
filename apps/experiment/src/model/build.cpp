#include "model/build.hpp"

#include "config/json_path.hpp"
#include "model/outline.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/experiment/lengths.hpp"

namespace reel::experiment {
namespace {

std::unique_ptr<nn::Module> build_layer(const Section& options, bool holds_head, LayerContext& context) {
  return blame(options.json_path(), [&] {
    LayerContext own = context;
    if (!holds_head) own.out_features = {};
    std::unique_ptr<nn::Module> layer = context.registry->layers.make(options, own);
    const Tensor output = probe(*layer, context);
    const std::int64_t batch_size = context.input_shape[0];
    context.input_shape = output.shape();
    context.input_shape[0] = batch_size;
    context.gets_tokens = !output.is_floating_point();
    return layer;
  });
}

bool is_ready_model(const Section& layer) {
  return layer["type"].string() == "gpt" || layer["type"].string() == "resnet18";
}

}  // namespace

Tensor probe(nn::Module& layer, const LayerContext& context) {
  constexpr std::int64_t samples = 2;
  const NoGrad paused;
  const std::int64_t steps = context.model_input->shape[0];
  const LengthsScope lengths(
      context.model_input->has_lengths ? full({samples}, steps, {.dtype = int64}) : Tensor(), steps);
  Shape shape = context.input_shape;
  shape[0] = samples;
  Tensor output = layer.eval()(zeros(shape, {.dtype = context.gets_tokens ? int64 : float32}));
  layer.train();
  return output;
}

std::vector<Shape> append_layers(nn::Sequential& list, const std::vector<Section>& layers,
                                 LayerContext& context) {
  const std::optional<Section> head = find_head(layers);
  std::vector<Shape> arrivals;
  for (const Section& layer : layers) {
    arrivals.push_back(context.sample_shape());
    const bool holds_head = head && (head->json_path() + ".").starts_with(layer.json_path() + ".");
    list.append(build_layer(layer, holds_head, context));
  }
  return arrivals;
}

LayerContext first_context(const Registry& registry, const InputFormat& input, std::int64_t batch_size) {
  Shape shape = input.shape;
  shape.insert(0, batch_size);
  return {
      .registry = &registry, .model_input = &input, .input_shape = shape, .gets_tokens = input.tokens > 0};
}

BuiltModel build_model(const Section& config, LayerContext context) {
  const std::vector<Section> layers = model_layers(config);
  BuiltModel built;
  // Alone, a ready model keeps the names of its published weights.
  if (config["model"].kind() != Json::Kind::list || (layers.size() == 1 && is_ready_model(layers[0]))) {
    built.shapes = {context.sample_shape()};
    built.model = build_layer(layers[0], true, context);
  } else {
    auto list = std::make_unique<nn::Sequential>();
    built.shapes = append_layers(*list, layers, context);
    built.model = std::move(list);
  }
  built.shapes.push_back(context.sample_shape());
  return built;
}

void place_model(nn::Module& model, Device device) { model.to(device).to(channels_last); }

}  // namespace reel::experiment
