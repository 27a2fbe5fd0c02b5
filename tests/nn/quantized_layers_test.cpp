#include <thread>

#include "reel/autograd/quantize.hpp"
#include "reel/nn/nn.hpp"
#include "reel/nn/quantize.hpp"
#include "support/tensors.hpp"

using namespace reel;

namespace {

constexpr nn::InputRange range{-2, 3};

// The float numbers that a layer computes with.
Tensor weight_of(const nn::QuantizedLayer& layer) {
  return dequantize({layer.weight, layer.weight_scale, zeros_like(layer.weight_scale, {.dtype = int64}), 0});
}
Tensor input_of(const nn::QuantizedLayer& layer, const Tensor& x) {
  return dequantize(quantize(x, layer.input_scale.item<double>(), layer.input_zero_point.item<int>(), uint8));
}

}  // namespace

TEST_CASE("QuantizedLinear is linear on the rounded input and weight" * test::cpu_only()) {
  const nn::Linear source(7, 5);
  nn::QuantizedLinear layer(source, range);
  CHECK_CLOSE(weight_of(layer), source.weight, 0.002);
  for (const Tensor& x :
       {randn({7}), 3 * randn({2, 3, 7}), randn({7, 4}).t(), randn({0, 7}), randn({1, 7}).expand({3, 7})})
    CHECK_CLOSE(layer(x), linear(input_of(layer, x), weight_of(layer), source.bias));
  const Tensor halves = randn({2, 7}).to(bfloat16);
  CHECK_EQUAL(layer(halves), layer(halves.to(float32)));
  CHECK_EQ(to_string(layer), "QuantizedLinear(in_features=7, out_features=5)");
}

TEST_CASE("QuantizedConv2d is conv2d on the rounded input and weight" * test::cpu_only()) {
  for (const nn::Conv2dOptions& options :
       {nn::Conv2dOptions{.stride = {2, 1}, .padding = {0, 2}, .dilation = {1, 2}},
        nn::Conv2dOptions{.padding = Padding::same(), .dilation = {3, 1}, .groups = 2, .bias = false}}) {
    const nn::Conv2d source(4, 6, {2, 4}, options);
    nn::QuantizedConv2d layer(source, range, {.relu = true, .max_pool = {2, 3}});
    for (const Tensor& x : {randn({2, 4, 9, 11}), randn({4, 8, 7}),
                            randn({3, 9, 9, 8}).permute({0, 3, 1, 2}).slice(1, 0, 8, 2)}) {
      const Tensor sums = conv2d(input_of(layer, x), weight_of(layer), source.bias,
                                 {options.stride, options.padding, options.dilation, options.groups});
      CHECK_CLOSE(layer(x), max_pool2d(sums.relu(), {2, 3}));
    }
  }
}

TEST_CASE("a batch norm folds into the weight and the bias, also with a gain of 0 or less" *
          test::cpu_only()) {
  const NoGrad paused;
  nn::Conv2d conv(2, 3, 3);
  nn::BatchNorm2d norm(3, {.eps = 0.5});
  norm.weight.copy_(tensor({2.0, -1.5, 0.0}));
  norm.bias.copy_(tensor({0.5, -1.0, 2.0}));
  norm.running_mean.copy_(tensor({1.0, -2.0, 3.0}));
  norm.running_var.copy_(tensor({4.0, 0.5, 1.0}));
  nn::QuantizedConv2d layer(conv, {0, 1}, {.batch_norm = &norm});
  const Tensor x = rand({2, 2, 5, 5});
  CHECK_CLOSE(layer(x), norm.eval()(conv(x)), 0.01);
}

TEST_CASE("handing bytes on changes no bit of the result" * test::cpu_only()) {
  nn::Sequential model{nn::Linear(9, 20), nn::Dropout(0.0), nn::Linear(20, 3)};
  const Tensor x = randn({30, 9});
  nn::quantize(model, x);
  auto& first = model.get_submodule<nn::QuantizedLinear>("0");
  auto& second = model.get_submodule<nn::QuantizedLinear>("2");
  CHECK_EQ(first(x).dtype(), uint8);
  const Tensor through_bytes = model(x);
  model.train();
  CHECK_EQ(first(x).dtype(), float32);
  CHECK_EQUAL(model(x), through_bytes);

  second.input_scale.mul_(2);
  const Tensor through_floats = model(x);
  CHECK_EQUAL(model.eval()(x), through_floats);
  second.input_scale = second.input_scale * 2;
  CHECK_REFUSED(model(x), "replaced", "copy_");
}

TEST_CASE("backward through int8 layers is refused" * test::cpu_only()) {
  nn::Sequential model{nn::Conv2d(1, 2, 3), nn::Flatten(), nn::Linear(2, 3)};
  const Tensor x = randn({4, 1, 3, 3});
  nn::quantize(model, x);
  const Tensor plain = model(x);
  x.requires_grad_();
  CHECK_EQUAL(model(x).detach(), plain);
  CHECK_REFUSED((model(x).sum() + x.sum()).backward(), "int8", "no gradient");
}

TEST_CASE("a ResNet's block that is skipped stays what it is" * test::cpu_only()) {
  nn::Sequential model{nn::BasicBlock(2, 2), nn::BasicBlock(2, 2)};
  const nn::Module* second = &model.get_submodule("1");
  CHECK_EQ(nn::quantize(model, randn({4, 2, 3, 3}), {.skip = {"1"}}).quantized.size(), 2);
  CHECK_EQ(&model.get_submodule("1"), second);
}

TEST_CASE("a quantized layer follows changes to its buffers, and threads may share it" * test::cpu_only()) {
  nn::QuantizedLinear layer(nn::Linear(40, 30), range);
  nn::QuantizedLinear other(nn::Linear(40, 30), {-1, 1});
  const Tensor x = randn({5, 40});
  layer.copy_from(other);
  std::vector<Tensor> results(3);
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (Tensor& result : results) threads.emplace_back([&] { result = layer(x); });
  }
  for (const Tensor& result : results) CHECK_EQUAL(result, other(x));
  layer.bias = layer.bias + 1;
  CHECK_CLOSE(layer(x), other(x) + 1);
}

TEST_CASE("quantized layers refuse bad inputs and bad buffers" * test::cpu_only()) {
  const NoGrad paused;
  nn::Linear source(3, 2);
  nn::QuantizedLinear layer(source, {0, 0});
  CHECK_CLOSE(layer(zeros({3})), source.bias);
  CHECK_REFUSED(layer(ones({2, 4})), "[2, 4]", "in_features, 3");
  CHECK_REFUSED(layer(ones({3}, {.dtype = uint8})), "uint8", "float32");
  CHECK_REFUSED(layer(full({3}, NAN)), "NaN");
  layer.weight_scale.zero_();
  CHECK_REFUSED(layer(ones({3})), "weight_scale 0");
  layer.weight = zeros({1, 1}, {.dtype = int8});
  CHECK_REFUSED(layer(ones({1})), "weight must be [2, 3]");

  const nn::BatchNorm1d wider(3);
  CHECK_REFUSED(nn::QuantizedLinear(source, range, {.batch_norm = &wider}), "2 outputs", "3 features");
  CHECK_REFUSED(nn::QuantizedLinear(source, {1, 0}), "range is 1 to 0");
  CHECK_REFUSED(nn::QuantizedLinear(source, {0, HUGE_VAL}), "finite");
  source.weight.fill_(NAN);
  CHECK_REFUSED(nn::QuantizedLinear(source, range), "NaN", "diverged");
  nn::Linear huge(70'000, 1);
  huge.weight.fill_(1);
  CHECK_REFUSED(nn::QuantizedLinear(huge, range), "overflow", "skip");

  nn::QuantizedConv2d conv(nn::Conv2d(1, 2, 3), range, {.max_pool = 2});
  CHECK_REFUSED(conv(ones({1, 2, 5, 5})), "[N, 1, H, W]");
  CHECK_REFUSED(conv(ones({1, 1, 3, 5})), "too small");
  CHECK_REFUSED(nn::QuantizedConv2d(nn::Conv2d(1, 2, 3, {.padding_mode = nn::PaddingMode::reflect}), range),
                "zeros");
}

TEST_CASE("int8 layers take the CPU, and refuse a GPU") {
  nn::Sequential model{nn::Linear(3, 2)};
  const Tensor x = ones({4, 3});
  if (test::usual_device().is_cuda()) CHECK_REFUSED(nn::quantize(model, x), "cuda", "only on the CPU");
  const Tensor on_cpu = x.to(Device());
  nn::quantize(model.to(Device()), on_cpu);
  CHECK(model(on_cpu).device().is_cpu());
  if (test::usual_device().is_cpu()) return;
  CHECK_REFUSED(model(x), "the input is on cuda", "only on the CPU");
  CHECK_REFUSED(model.to(x.device())(on_cpu), "the layer is on cuda");
}
