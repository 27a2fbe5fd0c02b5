// Quantizing whole models.

#include "reel/nn/quantize.hpp"

#include "reel/nn/nn.hpp"
#include "support/tensors.hpp"

using namespace reel;
using Names = std::vector<std::string>;

namespace {

nn::Sequential small_cnn() {
  return nn::Sequential{nn::Conv2d(2, 8, 3, {.padding = 1}),
                        nn::BatchNorm2d(8),
                        nn::ReLU(),
                        nn::MaxPool2d(2),
                        nn::Conv2d(8, 6, 2),
                        nn::MaxPool2d(2, {.stride = 1}),
                        nn::Conv2d(6, 5, 1),
                        nn::Flatten(),
                        nn::Dropout(),
                        nn::Linear(20, 16),
                        nn::BatchNorm1d(16),
                        nn::Tanh(),
                        nn::Linear(16, 3)};
}

struct OwnModel : nn::Module {
  nn::Submodule& hidden = submodule("hidden", nn::Linear(4, 8));
  nn::Submodule& norm = submodule("norm", nn::BatchNorm1d(8));
  nn::ReLU& relu = add("relu", nn::ReLU());
  nn::Linear& fixed = add("fixed", nn::Linear(8, 8));
  nn::Submodule& unused = submodule("unused", nn::Linear(1, 1));
  Tensor forward(const Tensor& x) override { return fixed(relu(norm(hidden(x)))); }
};

/// Gives its batch norms statistics, and returns its result in eval mode.
Tensor settle(nn::Module& model, const Tensor& x, int passes = 20) {
  const NoGrad paused;
  for (int pass = 0; pass < passes; ++pass) model(x);
  return model.eval()(x);
}

double relative_error(const Tensor& got, const Tensor& want) {
  return ((got - want).norm() / want.norm()).item<double>();
}

}  // namespace

TEST_CASE("quantize fuses a Sequential's layers, and load_quantized brings the model back" *
          test::cpu_only()) {
  manual_seed(0);
  nn::Sequential model = small_cnn();
  const Tensor x = randn({300, 2, 8, 8}) + 1;
  const Tensor want = settle(model, x.slice(0, 0, 20));
  const nn::QuantizationReport report = nn::quantize(model.train(), x);
  CHECK_EQ(report.quantized, Names{"0", "4", "6", "9", "12"});
  CHECK(report.left_in_float.empty());
  CHECK_EQ(to_string(model), R"(Sequential(
  (0): QuantizedConv2d(2, 8, kernel_size=(3, 3), stride=(1, 1), padding=(1, 1), relu=True, max_pool=2, output=uint8)
  (1): Identity()
  (2): Identity()
  (3): Identity()
  (4): QuantizedConv2d(8, 6, kernel_size=(2, 2), stride=(1, 1), padding=(0, 0))
  (5): MaxPool2d(kernel_size=2, stride=1, padding=0, dilation=1, ceil_mode=False)
  (6): QuantizedConv2d(6, 5, kernel_size=(1, 1), stride=(1, 1), padding=(0, 0), output=uint8)
  (7): Flatten(start_dim=1, end_dim=-1)
  (8): Dropout(p=0.5, inplace=False)
  (9): QuantizedLinear(in_features=20, out_features=16)
  (10): Identity()
  (11): Tanh()
  (12): QuantizedLinear(in_features=16, out_features=3)
))");
  CHECK_LT(relative_error(model(x.slice(0, 0, 20)), want), 0.05);
  CHECK_CLOSE(model.get_buffer("0.input_scale"), (x.amax() - x.amin()) / 255, 1e-7);  // over all batches

  nn::Sequential loaded = small_cnn();
  nn::load_quantized(loaded, model.state_dict());
  CHECK_EQUAL(loaded(x), model(x));
  CHECK_REFUSED(nn::quantize(model, x), "no float Linear or Conv2d");
}

TEST_CASE("skipped layers and those with hooks stay, also after loading" * test::cpu_only()) {
  nn::Sequential model = small_cnn();
  const Tensor x = randn({10, 2, 8, 8});
  int calls = 0;
  model[12].register_forward_hook([&](nn::Module&, const Tensor&, const Tensor&) { ++calls; });
  CHECK_EQ(nn::quantize(model, x, {.skip = {"1", "6"}}).quantized, Names{"0", "4", "9"});
  CHECK_EQ(model[1].type_name(), "BatchNorm2d");
  nn::Sequential loaded = small_cnn();
  nn::load_quantized(loaded, model.state_dict());
  CHECK_EQUAL(loaded(x), model(x));
  CHECK_EQ(calls, 2);
}

TEST_CASE("a batch norm along another dimension, or without statistics, is not folded" * test::cpu_only()) {
  nn::Sequential model{nn::Linear(4, 4), nn::BatchNorm1d(4), nn::Flatten(), nn::Linear(16, 3),
                       nn::BatchNorm1d(3, {.track_running_stats = false})};
  nn::quantize(model, randn({9, 4, 4}));
  for (const int norm : {1, 4}) CHECK_EQ(model[norm].type_name(), "BatchNorm1d");
}

TEST_CASE("a model of one's own has its submodules quantized, and fused as listed" * test::cpu_only()) {
  manual_seed(0);
  OwnModel model;
  const Tensor x = 3 * randn({50, 4});
  const Tensor want = settle(model, x);
  const nn::QuantizeModelOptions options{.fuse = {{"hidden", "norm", "relu", "fixed"}}};
  const nn::QuantizationReport report = nn::quantize(model, [&] { model(x); }, options);
  CHECK_EQ(report.quantized, Names{"hidden"});
  REQUIRE_EQ(report.left_in_float.size(), 2);
  CHECK_EQ(report.left_in_float[0].second,
           "its parent holds it as a float layer (in C++, with `add` and not `submodule`)");
  CHECK_EQ(report.left_in_float[1].second, "it was never called on a sample");
  CHECK_EQ(model.norm->type_name(), "Identity");
  CHECK_EQ(&model.fixed, &model.get_submodule("fixed"));
  CHECK_LT(relative_error(model(x), want), 0.03);

  OwnModel loaded;
  nn::load_quantized(loaded, model.state_dict(), options);
  CHECK_EQUAL(loaded(x), model(x));
}

TEST_CASE("a ResNet's blocks are quantized under their own names" * test::cpu_only()) {
  manual_seed(0);
  nn::ResNet model({1, 1, 1, 1}, {.num_classes = 10});
  const Tensor x = randn({4, 3, 16, 16});
  const Tensor want = settle(model, x, 2);
  const nn::QuantizationReport report = nn::quantize(model, x, {.skip = {"layer3", "layer4"}});
  CHECK_EQ(report.quantized, Names{"layer1.0.conv1", "layer1.0.conv2", "layer2.0.conv1", "layer2.0.conv2",
                                   "layer2.0.downsample.0", "fc"});
  CHECK_FALSE(model.state_dict().contains("layer2.0.bn2.running_mean"));
  CHECK_LT(relative_error(model(x), want), 0.03);
}

TEST_CASE("a model that cannot be quantized computes what it did" * test::cpu_only()) {
  OwnModel model;
  const Tensor x = randn({5, 4});
  const Tensor want = settle(model, x);
  CHECK_REFUSED(nn::quantize(model, zeros({0, 4})), "[0, 4]", "typical inputs");
  CHECK_REFUSED(nn::quantize(model, x * NAN), "\"hidden\"", "NaN");
  CHECK_REFUSED(nn::quantize(model, [] {}), "never called");
  CHECK_REFUSED(nn::quantize(model, x, {.skip = {"hiden"}}), "\"hiden\"");
  CHECK_REFUSED(nn::quantize(model, x, {.skip = {"hidden"}}), "none of the model's 3");
  CHECK_REFUSED(nn::quantize(model, x, {.fuse = {{"hidden", "relu"}}}), "\"relu\" does not always take");
  CHECK_REFUSED(nn::quantize(model, x, {.fuse = {{"hidden", "bn"}}}), "bn");
  CHECK_REFUSED(nn::quantize(model, x, {.fuse = {{"hidden", "hidden"}}}), "twice");
  CHECK_REFUSED(nn::load_quantized(model, model.state_dict()), "load_state_dict");
  CHECK_FALSE(model.hidden->has_hooks());
  CHECK_EQUAL(model(x), want);
  CHECK_REFUSED(nn::quantize(model.to(float64), x.to(float64)), "float64", "float32");

  nn::Sequential diverged{nn::Linear(4, 4), nn::ReLU(), nn::Linear(4, 1)};
  diverged.get_parameter("2.weight").detach().fill_(NAN);
  CHECK_REFUSED(nn::quantize(diverged, x), "\"2\"", "NaN");
  CHECK_EQ(diverged[0].type_name(), "Linear");
}
