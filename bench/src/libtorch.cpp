// libtorch-bench: the training workloads and `tape` in LibTorch, as peers/torch_peer.py has them in Python.
// It is one file, since each that includes LibTorch takes most of a minute to compile.

#include <torch/torch.h>

#include <utility>
#include <vector>

#include "peer_main.hpp"
#include "timing.hpp"

namespace reel::bench {
namespace {

namespace nn = torch::nn;
using torch::Tensor;

constexpr std::size_t batch_count = 32;
constexpr std::int64_t symbols = 65;

nn::ReLU relu_in_place() { return nn::ReLU(nn::ReLUOptions(true)); }

nn::Sequential cnn() {
  nn::Sequential model;
  for (const auto& [inputs, outputs] : {std::pair{1, 32}, {32, 64}}) {
    model->extend(*nn::Sequential(nn::Conv2d(nn::Conv2dOptions(inputs, outputs, 3).padding(1).bias(false)),
                                  nn::BatchNorm2d(outputs), relu_in_place(), nn::MaxPool2d(2)));
  }
  model->extend(*nn::Sequential(nn::Flatten(), nn::Linear(3136, 128), relu_in_place(), nn::Linear(128, 10)));
  return model;
}

struct Block : nn::Module {
  static constexpr std::int64_t width = 128;
  static nn::LayerNorm make_norm() { return nn::LayerNorm(nn::LayerNormOptions({width})); }

  nn::LayerNorm norm = register_module("norm", make_norm());
  nn::Linear to_heads = register_module("to_heads", nn::Linear(width, 3 * width));
  nn::Linear from_heads = register_module("from_heads", nn::Linear(width, width));
  nn::Sequential mlp = register_module("mlp", nn::Sequential(make_norm(), nn::Linear(width, 4 * width),
                                                             nn::GELU(), nn::Linear(4 * width, width)));

  Tensor forward(const Tensor& x) {
    std::vector<Tensor> parts = to_heads(norm(x)).split(width, 2);
    for (Tensor& part : parts) part = part.unflatten(2, {4, -1}).transpose(1, 2);
    const Tensor attended = at::scaled_dot_product_attention(parts[0], parts[1], parts[2], {}, 0, true);
    const Tensor y = x + from_heads(attended.transpose(1, 2).flatten(2));
    return y + mlp->forward(y);
  }
};

struct Positions : nn::Module {
  Tensor table = register_parameter("table", torch::randn({64, Block::width}));
  Tensor forward(const Tensor& x) { return x + table; }
};

struct LstmOutputs : nn::Module {
  nn::LSTM lstm = register_module("lstm", nn::LSTM(nn::LSTMOptions(64, 128).batch_first(true)));
  Tensor forward(const Tensor& x) { return std::get<0>(lstm->forward(x)); }
};

/// torch::optim::AdamW loops over the parameters, so this calls the kernel behind Python's `fused=True`.
class FusedAdamW {
 public:
  explicit FusedAdamW(std::vector<Tensor> parameters) : parameters_(std::move(parameters)) {
    for (const Tensor& parameter : parameters_) {
      means_.push_back(torch::zeros_like(parameter));
      mean_squares_.push_back(torch::zeros_like(parameter));
    }
  }

  /// Leaves the parameters without gradients.
  void step() {
    const torch::NoGradGuard paused;
    std::vector<Tensor> grads;
    grads.reserve(parameters_.size());
    for (Tensor& parameter : parameters_) grads.push_back(std::exchange(parameter.mutable_grad(), Tensor()));
    const std::vector<Tensor> steps(parameters_.size(), steps_.add_(1));
    at::_fused_adamw_(parameters_, grads, means_, mean_squares_, {}, steps, 1e-3, 0.9, 0.999, 0.01, 1e-8,
                      false, false);
  }

 private:
  std::vector<Tensor> parameters_, means_, mean_squares_;
  Tensor steps_ = torch::zeros({});
};

Record time_training(nn::Sequential model, const std::vector<std::int64_t>& shape, std::int64_t classes,
                     double seconds) {
  const auto laid_out = [](const Tensor& x) {
    return x.dim() == 4 ? x.to(x.options(), false, true, at::MemoryFormat::ChannelsLast) : x;
  };
  for (const Tensor& parameter : model->parameters()) parameter.set_data(laid_out(parameter.detach()));
  FusedAdamW optimizer(model->parameters());
  const bool is_text = model[0]->as<nn::Embedding>() != nullptr;
  std::vector<std::pair<Tensor, Tensor>> batches(batch_count);
  for (auto& [inputs, labels] : batches) {
    inputs = is_text ? torch::randint(symbols, shape) : laid_out(torch::randn(shape));
    labels = torch::randint(classes, {is_text ? inputs.numel() : shape[0]});
  }

  std::size_t next = 0;
  Tensor loss;
  const Timing timing = measure(seconds, [&](std::int64_t steps) {
    for (std::int64_t step = 0; step < steps; ++step) {
      const auto& [inputs, labels] = batches[next++ % batch_count];
      loss = nn::functional::cross_entropy(model->forward(inputs).flatten(0, -2), labels);
      loss.backward();
      optimizer.step();
    }
  });
  return Record().add("ms_per_step", 1e3 * timing.median).add("loss", loss.item<double>());
}

Record time_tiny(double seconds) {
  return time_training(
      nn::Sequential(nn::Linear(2, 64), nn::Tanh(), nn::Linear(64, 64), nn::Tanh(), nn::Linear(64, 3)),
      {32, 2}, 3, seconds);
}

Record time_mlp(double seconds) {
  return time_training(nn::Sequential(nn::Linear(784, 256), relu_in_place(), nn::Linear(256, 128),
                                      relu_in_place(), nn::Linear(128, 10)),
                       {128, 784}, 10, seconds);
}

Record time_cnn(double seconds) { return time_training(cnn(), {128, 1, 28, 28}, 10, seconds); }

Record time_gpt(double seconds) {
  nn::Sequential model(nn::Embedding(symbols, Block::width), Positions());
  for (int block = 0; block < 4; ++block) model->push_back(Block());
  model->push_back(Block::make_norm());
  model->push_back(nn::Linear(nn::LinearOptions(Block::width, symbols).bias(false)));
  return time_training(model, {12, 64}, symbols, seconds);
}

Record time_lstm(double seconds) {
  return time_training(nn::Sequential(nn::Embedding(symbols, 64), LstmOutputs(), nn::Linear(128, symbols)),
                       {32, 64}, symbols, seconds);
}

Record time_tape(double seconds) {
  constexpr int ops = 10'000;
  const Tensor x = torch::ones({4}, torch::requires_grad());
  const Tensor c = torch::full({4}, 1.0001);
  const Timing timing = measure(seconds, [&](std::int64_t tapes) {
    for (std::int64_t tape = 0; tape < tapes; ++tape) {
      x.mutable_grad() = Tensor();
      Tensor y = x;
      for (int pair = 0; pair < ops / 2; ++pair) {
        y = y * c;
        y = y + c;
      }
      y.sum().backward();
    }
  });
  return Record().add("ns_per_op", 1e9 * timing.median / ops).add("gradient", x.grad()[0].item<double>());
}

}  // namespace
}  // namespace reel::bench

int main(int argc, char** argv) {
  using namespace reel::bench;
  at::Context::setFlushDenormal(true);  // before the worker threads start, which inherit it
  torch::manual_seed(0);
  return run_peer("libtorch-bench", TORCH_VERSION,
                  {{"tiny", time_tiny},
                   {"mlp", time_mlp},
                   {"cnn", time_cnn},
                   {"gpt", time_gpt},
                   {"lstm", time_lstm},
                   {"tape", time_tape}},
                  argc, argv);
}
