#include "defaults.hpp"

#include <algorithm>
#include <bit>

#include "reel/core/geometry.hpp"

namespace reel::experiment {
namespace {

Json layer(const char* type, Json::Object options = {}) {
  options.insert(options.begin(), {"type", type});
  return options;
}

Json linear(std::int64_t width) { return layer("linear", {{"out_features", width}}); }

Json::List convolutions(const Shape& image) {
  constexpr std::int64_t last_side = 8;
  Json::List layers;
  std::int64_t channels = 16;
  std::int64_t side = std::min(image[1], image[2]);
  do {
    layers.push_back(
        layer("conv2d", {{"out_channels", channels}, {"kernel_size", 3}, {"padding", 1}, {"bias", false}}));
    layers.insert(layers.end(),
                  {layer("batch_norm2d"), layer("relu"), layer("max_pool2d", {{"kernel_size", 2}})});
    channels = std::min<std::int64_t>(2 * channels, 128);
    side /= 2;
  } while (side > last_side);
  layers.insert(layers.end(), {layer("flatten"), layer("dropout", {{"p", 0.25}}), linear(128), layer("relu"),
                               layer("linear")});
  return layers;
}

Json::List recurrences(const Samples& samples) {
  Json::List layers;
  if (samples.input.dim() == 2 && samples.input.is_floating_point()) {
    layers.push_back(layer("unflatten", {{"unflattened_size", Json::List{-1, 1}}}));
  } else if (samples.input.dim() == 2) {
    layers.push_back(layer("embedding", {{"embedding_dim", 32}}));
  }
  layers.push_back(layer("gru", {{"hidden_size", 64}}));
  const Tensor& target = samples.target;
  const bool is_per_step = !target.defined() || (target.dim() > 1 && target.size(1) == samples.input.size(1));
  if (!is_per_step) layers.push_back(layer("last_step"));
  layers.push_back(layer("linear"));
  return layers;
}

}  // namespace

Json default_model(const Dataset& dataset, bool rebuilds_input) {
  if (!dataset.vocabulary.empty())
    return layer("gpt", {{"num_layers", 4}, {"num_heads", 4}, {"embed_dim", 128}});
  const Shape shape = dataset.sample_shape();
  if (dataset.train.lengths.defined() || (shape.size() == 2 && !rebuilds_input))
    return recurrences(dataset.train);
  if (shape.size() == 3 && std::min(shape[1], shape[2]) >= 2 && !rebuilds_input) return convolutions(shape);
  Json::List layers;
  if (shape.size() > 1) layers.push_back(layer("flatten"));
  layers.insert(layers.end(), {linear(128), layer("relu")});
  if (rebuilds_input) {
    layers.insert(layers.end(), {linear(std::clamp<std::int64_t>(shape.numel() / 4, 1, 32)), linear(128)});
  } else {
    layers.push_back(linear(64));
  }
  layers.insert(layers.end(), {layer("relu"), layer("linear")});
  return layers;
}

void settle_train(const Section& train, const Dataset& dataset, bool has_default_model) {
  std::int64_t batch_size = 32;
  std::int64_t epochs = 10;
  if (has_default_model) {
    const std::int64_t samples = ceil_div(dataset.train.size(), dataset.overlap);
    const bool is_flat = dataset.sample_shape().size() == 1 && dataset.vocabulary.empty();
    if (is_flat)
      batch_size =
          std::clamp<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(samples / 128)), 32, 512);
    // A small set needs many passes to make enough steps, and a large one few.
    epochs = is_flat ? std::clamp<std::int64_t>(2'000'000 / samples, 10, 100)
                     : std::clamp<std::int64_t>(100'000 / samples, 5, 30);
    // Nobody chose that length, so the validation split does.
    if (dataset.validation && train["epochs"].is_null() && train["steps"].is_null())
      train.value_or("early_stopping", Json::Object{{"patience", 20}, {"min_delta", 0}});
  }
  train.value_or("batch_size", batch_size);
  if (train["steps"].is_null()) train.value_or("epochs", epochs);
}

}  // namespace reel::experiment
