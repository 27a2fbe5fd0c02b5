#include <reel/reel.hpp>
#include <vector>

#include "models.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace reel::bench {
namespace {

constexpr std::size_t batch_count = 32;
constexpr std::int64_t symbols = 65;

struct Batch {
  Tensor inputs, labels;
};

std::vector<Batch> random_samples(Shape shape, std::int64_t classes, const Settings& settings,
                                  MemoryFormat images = channels_last) {
  const Device device = settings.device;
  shape[0] *= settings.batch_factor;
  std::vector<Batch> batches(batch_count);
  for (Batch& batch : batches) {
    batch.inputs =
        randn(shape, {.device = device}).contiguous(shape.size() == 4 ? images : contiguous_format);
    batch.labels = randint(0, classes, {shape[0]}, {.device = device});
  }
  return batches;
}

/// With a label at each position.
std::vector<Batch> random_texts(Shape shape, const Settings& settings) {
  const Device device = settings.device;
  shape[0] *= settings.batch_factor;
  std::vector<Batch> batches(batch_count);
  for (Batch& batch : batches) {
    batch = {randint(0, symbols, shape, {.device = device}),
             randint(0, symbols, {shape.numel()}, {.device = device})};
  }
  return batches;
}

Record time_training(nn::Module& model, const std::vector<Batch>& batches, const Settings& settings,
                     MemoryFormat format = channels_last) {
  model.to(settings.device).to(format);
  optim::AdamW optimizer(model.parameters(), {.lr = 1e-3});
  amp::GradScaler scaler({.enabled = settings.precision == float16});

  std::size_t next = 0;
  double last_loss = 0;
  const Timing timing = measure(settings.seconds, [&](std::int64_t steps) {
    Tensor loss;
    for (std::int64_t step = 0; step < steps; ++step) {
      const Batch& batch = batches[next++ % batch_count];
      optimizer.zero_grad();
      {
        const amp::Autocast casting(settings.precision);
        loss = cross_entropy(model(batch.inputs).flatten(0, -2), batch.labels);
      }
      scaler.scale(loss).backward();
      scaler.step(optimizer);
      scaler.update();
    }
    last_loss = loss.item<double>();
  });
  Record record;
  record.add("ms_per_step", 1e3 * timing.median).add("loss", last_loss);
  if (scaler.is_enabled())
    record.add("scale", scaler.get_scale()).add("skipped_steps", static_cast<double>(scaler.skipped_steps()));
  return record;
}

}  // namespace

Record time_tiny(const Settings& settings) {
  nn::Sequential model{nn::Linear(2, 64), nn::Tanh(), nn::Linear(64, 64), nn::Tanh(), nn::Linear(64, 3)};
  return time_training(model, random_samples({32, 2}, 3, settings), settings);
}

Record time_mlp(const Settings& settings) {
  nn::Sequential model = mlp();
  return time_training(model, random_samples({128, 784}, 10, settings), settings);
}

Record time_cnn(const Settings& settings) {
  nn::Sequential model = cnn();
  return time_training(model, random_samples({128, 1, 28, 28}, 10, settings), settings);
}

Record time_gpt(const Settings& settings) {
  nn::GPT model(symbols,
                {.context = 64, .num_layers = 4, .num_heads = 4, .embed_dim = 128, .tie_weights = false});
  return time_training(model, random_texts({12, 64}, settings), settings);
}

Record time_gpt_large(const Settings& settings) {
  nn::GPT model(symbols,
                {.context = 256, .num_layers = 6, .num_heads = 6, .embed_dim = 384, .tie_weights = false});
  return time_training(model, random_texts({64, 256}, settings), settings);
}

Record time_lstm(const Settings& settings) {
  nn::Sequential model{nn::Embedding(symbols, 64), nn::LSTM(64, 128, {.batch_first = true}),
                       nn::Linear(128, symbols)};
  return time_training(model, random_texts({32, 64}, settings), settings);
}

Record time_cnn_nchw(const Settings& settings) {
  nn::Sequential model = cnn();
  return time_training(model, random_samples({128, 1, 28, 28}, 10, settings, contiguous_format), settings,
                       contiguous_format);
}

Record time_resnet18(const Settings& settings) {
  nn::ResNet model = nn::resnet18({.num_classes = 10});
  return time_training(model, random_samples({32, 3, 32, 32}, 10, settings), settings);
}

Record time_separable(const Settings& settings) {
  nn::Sequential model{nn::Conv2d(3, 64, 3, {.padding = 1, .bias = false}),
                       nn::BatchNorm2d(64),
                       nn::ReLU(),
                       nn::Conv2d(64, 64, 3, {.padding = 1, .groups = 64, .bias = false}),
                       nn::BatchNorm2d(64),
                       nn::ReLU(),
                       nn::Conv2d(64, 128, 1, {.bias = false}),
                       nn::BatchNorm2d(128),
                       nn::ReLU(),
                       nn::AdaptiveAvgPool2d(1),
                       nn::Flatten(),
                       nn::Linear(128, 10)};
  return time_training(model, random_samples({32, 3, 32, 32}, 10, settings), settings);
}

}  // namespace reel::bench
