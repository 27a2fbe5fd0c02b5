// The runner as a library.

#include <algorithm>

#include "reel/experiment/train.hpp"
#include "reel/nn/nn.hpp"
#include "support/tensors.hpp"
#include "workspace.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace std::string_literals;

namespace {

std::string utf16(std::u16string_view units, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : units) {
    const std::string pair = test::big_endian({unit}, 2);
    bytes += big_endian ? pair : std::string(pair.rbegin(), pair.rend());
  }
  return bytes;
}

Experiment prepare_with(const test::Workspace& space, const test::Words& assignments,
                        const Registry& registry = Registry::built_in()) {
  Config config = Config::read(space / "cnn.json");
  for (const std::string& assignment : assignments) config.set(assignment);
  return prepare(config, registry);
}

}  // namespace

TEST_CASE("a config reads the same however it was saved") {
  const test::TempFolder folder;
  const auto read = [&](const std::string& bytes) {
    return to_string(Config::read(folder.write("config.json", bytes)).values());
  };
  const std::string plain = R"({"path": "é€😀//", "lr": 0.5})";
  CHECK_EQ(read(plain), plain);
  CHECK_EQ(read("\xEF\xBB\xBF" + plain), plain);
  CHECK_EQ(read("// caf\xE9\r\n{\r\n\t\"path\": \"é€😀//\", /* rate */\r\n\t\"lr\": 5e-1 // fast\r\n}\r\n"),
           plain);
  CHECK_EQ(read("// old Mac\r" + plain + "\r// the end"), plain);
  const std::u16string wide = u"{\r\n\"path\": \"é€😀//\", \"lr\": 0.5}";
  for (const bool big_endian : {false, true}) {
    CHECK_EQ(read(utf16(u"\uFEFF" + wide, big_endian)), plain);
    CHECK_EQ(read(utf16(wide, big_endian)), plain);
  }

  CHECK_REFUSED(read(" \n"), "config.json", "empty");
  CHECK_REFUSED(read("[1]"), "an object");
  CHECK_REFUSED(read("{\r\n\"a\": 1,\r\n}"), "line 3, column 1", "last comma");
  CHECK_REFUSED(read(R"({"path": "C:\data"})"), "backslash");
  CHECK_REFUSED(read("{\"path\": \"caf\xE9\"}"), "UTF-8");
  CHECK_REFUSED(read("{“a”: 1}"), "straight double quotes");
  CHECK_REFUSED(read("{\"a\": True}"), "true, false and null");
  CHECK_REFUSED(read("{\"a\": 1e999}"), "line 1", "overflow");
  CHECK_REFUSED(read("{\"a\": NaN}"), "line 1, column 7", "'NaN' is not JSON");
  CHECK_REFUSED(read("{\"a\": tanh}"), "column 7", "'tanh' is not JSON");
  CHECK_REFUSED(read("{} {}"), "line 1, column 4");
  CHECK_REFUSED(read("{}\0{"s), "zero byte");
  CHECK_REFUSED(read(utf16(wide, false) + "x"), "UTF-16");
  CHECK_REFUSED(read(utf16(u"{\xD83D}", false)), "UTF-16");
  CHECK_REFUSED(read(std::string(100'000, '[')), "nested more than 64");
  CHECK_REFUSED(read(std::string(5'000'000, ' ')), "larger than");
}

TEST_CASE("set takes JSON or bare strings, and makes the objects on its way") {
  Config config(Json::parse(R"({"model": [{"p": 1}]})"));
  for (const char* assignment :
       {"model.0.p=.5", "a.b=x=1,y", "a.c=[1, true]", "a.d=\"7\"", "a.e=", "a.f=nan"}) {
    config.set(assignment);
  }
  CHECK_EQ(to_string(config.values()),
           R"({"model": [{"p": 0.5}], "a": {"b": "x=1,y", "c": [1, true], "d": "7", "e": "", "f": "nan"}})");
  CHECK(config.was_set("a.c.0"));
  CHECK_FALSE(config.was_set("a.cc"));
}

TEST_CASE("the config's options reach the layers, and image models are channels-last") {
  const test::Workspace space;
  const Experiment built = prepare_with(space, {R"(model=[
    {"type": "conv2d", "in_channels": 1, "out_channels": 4, "kernel_size": 3, "padding": "same"},
    {"type": "conv2d", "out_channels": 6, "kernel_size": [2, 3], "stride": [1, 2], "padding": [2, 1],
     "dilation": [3, 1], "groups": 2},
    {"type": "batch_norm2d", "affine": false, "momentum": 0.5, "eps": 0.25},
    {"type": "max_pool2d", "kernel_size": [2, 3], "stride": [2, 1], "ceil_mode": true},
    {"type": "flatten"}, {"type": "linear", "bias": false}, {"type": "tanh"}])",
                                                "train.batch_size=1e1"});
  auto& model = dynamic_cast<nn::Sequential&>(*built.model);
  const auto& conv = dynamic_cast<nn::Conv2d&>(model[1]);
  CHECK_EQ(conv.weight.shape(), Shape{6, 2, 2, 3});
  CHECK(conv.weight.is_contiguous(channels_last));
  const auto& norm = dynamic_cast<nn::BatchNorm2d&>(model[2]);
  CHECK_FALSE(norm.weight.defined());
  CHECK_EQ(*norm.options().momentum, 0.5);
  CHECK_EQ(norm.options().eps, 0.25);
  CHECK_EQ(norm.num_batches_tracked.item<int>(), 0);
  CHECK(norm.is_training());
  const auto& head = dynamic_cast<nn::Linear&>(model[5]);
  CHECK_EQ(head.weight.shape(), Shape{3, 6 * 4 * 2});
  CHECK_FALSE(head.bias.defined());
  CHECK_EQ(built.plan.steps, 15);
}

TEST_CASE("images stay bytes, and are scaled and normalised batch by batch") {
  const test::Workspace space;
  const Experiment plain = prepare_with(space, {"data.normalize=false"});
  const Tensor& stored = plain.data.train.input;
  CHECK_EQ(stored.dtype(), uint8);
  CHECK_CLOSE(plain.preprocessing(stored), stored / 255);

  space.write("colour/train-images.idx3-ubyte", test::idx_bytes({2, 2, 2, 2}, std::string(16, '\xFF')));
  space.write("colour/train-labels.idx1-ubyte", test::idx_bytes({2}, "\0\1"s));
  const std::string colour = "data.path=" + (space / "colour").string();
  const Experiment given = prepare_with(space, {colour, R"(data.normalize={"mean": [0.5, 2], "std": 0.25})"});
  CHECK_CLOSE(given.preprocessing(given.data.train.input).mean({0, 2, 3}), tensor({2.0, -4.0}));
  const Experiment constant = prepare_with(space, {colour});
  CHECK_CLOSE(constant.preprocessing(constant.data.train.input), zeros({1, 2, 2, 2}));
}

TEST_CASE("a program's own data is split without overlap, and only training samples give statistics") {
  Registry registry = Registry::built_in();
  registry.data.add(
      {"ramp", {{"samples", schema::count(), 40}}}, [](const Section& options, const DataContext&) {
        const Tensor ramp = arange(options["samples"].integer());
        return Dataset{.train = {ramp.to(float32).unsqueeze(1), (ramp > 9).to(int64)}, .classes = 2};
      });
  const test::Workspace space;
  const auto build = [&](const std::string& assignment) {
    return prepare_with(
        space, {R"(data={"type": "ramp", "normalize": true})", R"(model=[{"type": "linear"}])", assignment},
        registry);
  };
  const Experiment built = build("seed=0");
  const Tensor& train = built.data.train.input;
  const Tensor& validation = built.data.validation->input;
  CHECK_EQ(train.size(0), 36);
  CHECK_EQ(validation.size(0), 4);
  CHECK_EQ((train == validation.t()).sum().item<int>(), 0);
  CHECK(std::ranges::is_sorted(train.to_vector<float>()));
  CHECK_EQUAL(built.data.train.target, (train.flatten() > 9).to(int64));
  CHECK_CLOSE(built.preprocessing(train).mean(), tensor(0.0));
  CHECK_CLOSE(built.preprocessing(train).pow(2).mean(), tensor(1.0));

  CHECK_EQUAL(build("seed=1").data.validation->input, validation);
  CHECK_NE(test::difference(build("data.seed=1").data.validation->input, validation), "");
}

TEST_CASE("a host's decimal-comma locale changes no file") {
  const test::Workspace space;
  const test::Words assignments{"optimizer.lr=0.0125", "train.log_every=1000", "seed=123456"};
  space.train("usual", assignments);
  {
    const test::DecimalCommaLocale locale;
    Experiment built = prepare_with(space, assignments);
    const Json summary = train(built, RunFolder::create(space / "comma"));
    CHECK_EQ(to_string(summary), to_string(space.json("comma/summary.json")));
  }
  for (const std::string file : {"metrics.jsonl", "model.safetensors", "config.json"}) {
    CHECK_MESSAGE(space.read("usual/" + file) == space.read("comma/" + file), file);
  }
  CHECK(test::has(space.read("comma/train.log"), "loss 0."));
}
