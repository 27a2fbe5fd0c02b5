#include <reel/nn/quantize.hpp>
#include <reel/reel.hpp>

#include "models.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace reel::bench {
namespace {

Record time_inference(nn::Module&& model, const Shape& shape, const Settings& settings) {
  model.to(settings.device).to(channels_last).eval();
  const Tensor sample = randn(shape, {.device = settings.device})
                            .contiguous(shape.size() == 4 ? channels_last : contiguous_format);
  const NoGrad paused;
  const amp::Autocast casting(settings.precision);
  double last_sum = 0;
  const Timing timing = measure(settings.seconds, [&](std::int64_t calls) {
    Tensor scores;
    for (std::int64_t call = 0; call < calls; ++call) scores = model(sample);
    last_sum = scores.sum().item<double>();
  });
  Record record;
  record.add("ms_per_step", 1e3 * timing.median).add("sum", last_sum);
  return record;
}

}  // namespace

Record time_mlp_inference(const Settings& settings) { return time_inference(mlp(), {1, 784}, settings); }

Record time_cnn_inference(const Settings& settings) {
  return time_inference(cnn(), {1, 1, 28, 28}, settings);
}

Record time_cnn_int8_inference(const Settings& settings) {
  nn::Sequential floats = cnn();
  floats.to(settings.device).to(channels_last).eval();
  nn::Sequential bytes = cnn();
  bytes.to(settings.device).copy_from(floats);
  const Tensor samples = randn({256, 1, 28, 28}).contiguous(channels_last);
  nn::quantize(bytes, samples);
  const NoGrad paused;
  Record record;
  for (const std::int64_t batch_size : {256, 1}) {
    const Tensor batch = samples.slice(0, 0, batch_size);
    const auto milliseconds = [&](nn::Module& model) {
      const auto predict = [&](std::int64_t calls) {
        for (std::int64_t call = 0; call < calls; ++call) model(batch);
      };
      return 1e3 * measure(settings.seconds, predict).median;
    };
    const double before = milliseconds(floats);
    const double after = milliseconds(bytes);
    record.add("batch_" + std::to_string(batch_size),
               Record().add("float32_ms", before).add("int8_ms", after).add("speedup", before / after));
  }
  return record;
}

Record time_resnet18_inference(const Settings& settings) {
  return time_inference(nn::resnet18({.num_classes = 10}), {1, 3, 32, 32}, settings);
}

}  // namespace reel::bench
