// Runs in bf16 and fp16.

#include <cmath>
#include <set>

#include "arrays_run.hpp"
#include "reel/autograd/observer.hpp"
#include "reel/experiment/generate.hpp"

using namespace reel;
using namespace reel::test;

namespace {

constexpr const char* fp16 = "precision=fp16";
const Words both{"precision=bf16", fp16};

/// One weight that starts at 0, under l1 with targets far below: a step takes the mean of x from it.
struct Slope : ArraysRun {
  explicit Slope(const Tensor& x) : ArraysRun(arrays(x), R"([{"type": "linear", "bias": false}])") {}

  static StateDict arrays(const Tensor& x) {
    return {{"x", x}, {"y", full_like(x, -1e4)}, {"x_test", ones({1})}, {"y_test", ones({1})}};
  }
  Words with(Words more) const {
    more.insert(more.begin(), {start_from({{"0.weight", zeros({1, 1})}}), "loss.type=l1", "optimizer.lr=1"});
    return more;
  }
  double weight_after(const std::string& name, const Words& more) const {
    run(name, with(more));
    return weights(name).at("0.weight").item<double>();
  }
};

struct Watcher : Observer {
  void op_end(const OpEvent& event) override {
    if (std::string_view(event.op.name).starts_with("linear")) products.insert(event.outputs[0].dtype());
  }
  void host_read(const Tensor&, Site) override { reads.insert(steps); }
  void optimizer(const OptimizerEvent& event) override {
    steps += event.kind == OptimizerEvent::Kind::zero_grad;
  }

  std::set<DType> products;
  int steps = 0;
  std::set<int> reads;  ///< the steps in or after which there was one
};

}  // namespace

TEST_CASE("a 16-bit run learns, saves float32 weights, and is reproduced by its config.json") {
  for (const std::string& precision : both) {
    INFO(precision);
    const Workspace space;
    space.train("run", {precision, "train.epochs=8"});
    const Json summary = space.json("run/summary.json");
    CHECK_EQ(summary["test"]["accuracy"].number(), 1);
    CHECK_EQ(summary.contains("amp"), precision == fp16);
    CHECK_EQ(space.json("run/config.json").contains("amp"), precision == fp16);
    CHECK_EQ(space.records("run", "train").back().contains("scale"), precision == fp16);
    for (const auto& [name, value] : data::load(space / "run/model.safetensors"))
      CHECK_EQ(value.dtype(), name.ends_with("tracked") ? int64 : float32);

    REQUIRE_EQ(space.reel({"train", "run/config.json", "--out", "again"}).status, 0);
    for (const std::string file : {"config.json", "metrics.jsonl", "model.safetensors"})
      CHECK_MESSAGE(space.read("run/" + file) == space.read("again/" + file), file);

    const Outcome wide = space.reel({"train", "run/config.json", "--out", "wide", "--set", "precision=fp32"});
    CHECK_EQ(wide.status, 0);
    CHECK_EQ(has(wide.err, "amp: has no effect"), precision == fp16);
    CHECK_FALSE(space.json("wide/summary.json").contains("amp"));
    CHECK(space.read("run/model.safetensors") != space.read("wide/model.safetensors"));
  }
}

TEST_CASE("training, evaluation and generation all multiply in the run's precision") {
  const ArraysRun space(labelled(zeros({1})), R"({"type": "gpt", "num_layers": 1, "embed_dim": 8})");
  const std::string path =
      "data.path=" + space.write("text.txt", std::string(20, 'a') + "bcabcabcab").string();
  for (const DType dtype : {bfloat16, float16}) {
    const std::string name = dtype == float16 ? "fp16" : "bf16";
    experiment::Experiment prepared = space.prepare(
        {R"(data={"type": "text", "context": 2})", path, "precision=" + name, "amp.init_scale=8"});
    Watcher training;
    {
      const ObserverScope scope(training);
      train(prepared, experiment::RunFolder::create(space / name));
    }
    CHECK(training.products == std::set{dtype});

    const experiment::TrainedModel trained = experiment::load_trained_model(space / name);
    Watcher writing;
    const ObserverScope scope(writing);
    CHECK_EQ(generate(trained, {.length = 3}).size(), 3);
    CHECK(writing.products == std::set{dtype});
  }
}

TEST_CASE("each loss and each kind of layer takes in 16 bits nearly the step that it takes in float32") {
  manual_seed(0);
  const Tensor x = randn({6, 4, 2});
  const Tensor labels = arange(6) % 3;
  const Tensor shares = randn({6, 3}).softmax(1);
  const std::string pooled = R"({"type": "masked_mean"}, {"type": "linear"})";
  const auto check = [&](const std::string& loss, const Tensor& y, const std::string& layers) {
    INFO(loss, layers);
    const ArraysRun space({{"x", x}, {"y", y}, {"lengths", arange(6) % 4 + 1}}, "[" + layers + "]");
    for (const std::string name : {"fp32", "bf16", "fp16"}) {
      space.run(name, {"loss.type=" + loss, "precision=" + name, "amp.init_scale=64", "optimizer.lr=1",
                       "train.batch_size=4", "train.accumulate=2"});
      for (const auto& [key, value] : space.weights(name))
        CHECK_LT((value - space.weights("fp32").at(key)).abs().max().item<double>(), 0.03);
    }
  };
  for (const char* loss : {"mse", "l1", "smooth_l1", "huber", "bce_with_logits", "cross_entropy"})
    check(loss, shares, pooled);
  check("kl_div", shares, pooled + R"(, {"type": "log_softmax"})");
  check("nll", labels, pooled + R"(, {"type": "log_softmax"})");
  check("cross_entropy", labels,
        R"({"type": "lstm", "hidden_size": 4}, {"type": "last_step"}, {"type": "linear"})");
  check("cross_entropy", labels,
        R"({"type": "linear", "out_features": 8}, {"type": "positional_embedding"},
           {"type": "transformer_encoder_layer", "nhead": 2, "dim_feedforward": 8, "dropout": 0},
           {"type": "residual", "layers": [{"type": "gru", "hidden_size": 8}]}, )" +
            pooled);
}

TEST_CASE("scaled gradients are accumulated, then unscaled, then clipped") {
  const Slope space(tensor({0.0, 0.0, 0.0, 8.0}));
  Words uneven{fp16, "amp.init_scale=1024", "train.batch_size=3", "train.accumulate=2"};
  CHECK_EQ(space.weight_after("plain", uneven), -2);
  uneven.emplace_back("train.clip_grad_norm=1.5");
  CHECK_EQ(space.weight_after("clipped", uneven), doctest::Approx(-1.5));
}

TEST_CASE("a gradient too small for fp16 moves the weight only with the scaler") {
  const Slope space(ones({1}));
  // Each output's gradient is 2 * 2^-16 / 4096, an eighth of the least fp16.
  data::save({{"x", ones({4096})}, {"y", full({4096}, 0x1p-16)}}, space / "arrays.npz");
  Words run{fp16, "loss.type=mse", "train.batch_size=4096"};
  CHECK_EQ(space.weight_after("scaled", run), 0x1p-15);
  run.emplace_back("amp.enabled=false");
  CHECK_EQ(space.weight_after("unscaled", run), 0);
  CHECK_FALSE(space.json("unscaled/summary.json").contains("amp"));
}

TEST_CASE("skipped steps lower the scale, leave the weights, and count in the schedule") {
  const Slope space(ones({1}));
  // The gradient is the scale itself, which overflows from 65536 on.
  const double weight =
      space.weight_after("run", {fp16, "amp.init_scale=131072", "amp.growth_interval=3", "train.steps=7",
                                 R"(schedule={"type": "exponential", "gamma": 0.5})"});
  CHECK_EQ(weight, -(1.0 / 4 + 1.0 / 8 + 1.0 / 16 + 1.0 / 64));
  CHECK_CLOSE(space.curve("run", "scale") / 32768, tensor({2.0, 1.0, 1.0, 1.0, 2.0, 1.0, 1.0}));
  CHECK_EQ(column(space.records("run", "train"), "skipped_steps"), "[1, 2, 2, 2, 2, 3, 3]");
  CHECK_EQ(space.curve("run", "loss")[0].item<double>(), 1e4);
  const Json amp = space.json("run/summary.json")["amp"];
  CHECK_EQ(amp["scale"].number(), 32768);
  CHECK_EQ(amp["skipped_steps"].integer(), 3);
  CHECK_FALSE(has(space.read("run/train.log"), "were skipped"));

  space.weight_after("most", {fp16, "amp.init_scale=131072", "train.steps=3"});
  CHECK(has(space.read("most/train.log"), "2 of the 3 steps overflowed and were skipped"));
}

TEST_CASE("a batch whose loss overflows is skipped, also as the last one, and the records stay strict") {
  const Slope space(tensor({1.0, 1e6}));
  CHECK_EQ(space.weight_after("run", {fp16, "amp.init_scale=8", "train.batch_size=1", "train.steps=4"}), -2);
  CHECK_EQ(column(space.records("run", "train"), "loss"), "[10000.0, null, 9999.0, null]");
  CHECK_EQ(space.json("run/summary.json")["status"].string(), "finished");
}

TEST_CASE("a batch whose loss overflows leaves a batch norm's statistics as they were") {
  const ArraysRun space(
      {{"x", tensor({1.0, 3.0, 1e6, 2.0})}, {"y", ones({4})}, {"x_test", ones({1})}, {"y_test", ones({1})}},
      R"([{"type": "linear", "out_features": 2}, {"type": "batch_norm1d"}, {"type": "linear"}])");
  for (const std::string steps : {"1", "2"})
    space.run(steps, {fp16, "amp.init_scale=8", "train.batch_size=2", "train.steps=" + steps});
  CHECK_EQ(space.weights("2").at("1.num_batches_tracked").item<int>(), 1);
  check_same_weights(space.weights("2"), space.weights("1"));
}

TEST_CASE("the log shows the scale and the skips, and warns of a scale that ends below 1") {
  const Slope space(tensor({1.0, 1e6}));
  space.weight_after("one", {fp16, "amp.init_scale=4", "train.batch_size=1", "train.steps=4"});
  CHECK(has(space.read("one/train.log"), "lr 1  scale 1  skipped 2  "));
  CHECK_FALSE(has(space.read("one/train.log"), "loss scale ended"));
  space.weight_after("half", {fp16, "amp.init_scale=4", "train.batch_size=1", "train.steps=6"});
  CHECK(has(space.read("half/train.log"), "the loss scale ended at 0.5, with 3 of the 6 steps skipped"));
}

TEST_CASE("a run that diverges before any update does not blame the rate, nor the scale for its loss") {
  const Slope huge(tensor({1e6}));
  const char* inputs = "; the values are too large before any update, so set data.normalize";
  CHECK_REFUSED(huge.weight_after("short", {fp16, "train.steps=3"}), "no step was ever taken", inputs);
  CHECK_REFUSED(huge.weight_after("long", {fp16, "train.steps=30"}), "since step 1", inputs);
  CHECK_REFUSED(huge.weight_after("unscaled", {fp16, "amp.enabled=false"}), "since step 1", inputs);
  const Slope usual(ones({1}));
  CHECK_REFUSED(usual.weight_after(
                    "run", {fp16, "amp.init_scale=1e30", "amp.max_consecutive_skips=2", "train.steps=5"}),
                "; lower amp.init_scale, or set precision");
}

TEST_CASE("a step in which no label counts leaves the scaler alone") {
  const ArraysRun space({{"x", ones({3, 2})}, {"y", tensor({-100, 0, 1})}}, R"([{"type": "linear"}])");
  const Json summary = space.run("run", {fp16, "amp.init_scale=8", "amp.growth_interval=1",
                                         "train.batch_size=1", "train.steps=3", "train.clip_grad_norm=1"});
  CHECK_EQ(summary["amp"]["scale"].number(), 32);
}

TEST_CASE("a run that skips every step stops, and names the parameter") {
  // The second weight's gradient is the scale times 1e4. The first one's is 0, until clipping spreads a NaN.
  const ArraysRun space(
      {{"x", ones({1})}, {"y", ones({1})}},
      R"([{"type": "linear", "out_features": 1, "bias": false}, {"type": "linear", "bias": false}])");
  const auto diverges = [&](const std::string& run, double first, Words more,
                            std::initializer_list<const char*> words) {
    more.insert(more.begin(),
                {space.start_from({{"0.weight", full({1, 1}, first)}, {"1.weight", zeros({1, 1})}}), fp16,
                 "loss.type=l1", "train.clip_grad_norm=1", "train.log_every=1000"});
    CHECK_EQ(refusal_fault([&] { space.run(run, more); }, words), "");
    const Json summary = space.json(run + "/summary.json");
    CHECK_EQ(summary["status"].string(), "diverged");
    CHECK_EQ(summary["amp"]["skipped_steps"].integer(), summary["steps"].integer());
    CHECK_EQ(space.records(run, "train").back()["step"].integer(), summary["steps"].integer());
    CHECK_FALSE(exists(space / run / "model.safetensors"));
    return summary["steps"].integer();
  };
  CHECK_EQ(diverges("stalled", 1e4,
                    {"train.steps=1000", "amp.init_scale=32768", "amp.backoff_factor=0.9",
                     "amp.max_consecutive_skips=15"},
                    {"the last 20 steps were skipped", "1.weight is the first"}),
           20);
  CHECK_EQ(diverges("short", 1e4, {"train.steps=3", "amp.init_scale=32768"},
                    {"no step was ever taken", "fell to 4096", "1.weight is the first", "amp.init_scale"}),
           3);
  CHECK_EQ(
      diverges("forward", 1e6, {"train.steps=1000"}, {"finite since step 1", ".weight is the first", "bf16"}),
      10);
}

TEST_CASE("scaled steps read from the device only when the losses are read") {
  const Slope space(ones({1}));
  experiment::Experiment prepared =
      space.prepare(space.with({fp16, "train.steps=25", "train.log_every=15", "train.checkpoint_every=25",
                                "train.clip_grad_norm=1", "optimizer.type=adamw"}));
  Watcher watcher;
  const ObserverScope scope(watcher);
  train(prepared, experiment::RunFolder::create(space / "run"));
  CHECK(watcher.reads == std::set{10, 15, 25});
}

TEST_CASE("what cannot work in 16 bits is refused before training") {
  const Slope space(ones({2}));
  const std::string lbfgs = R"(optimizer={"type": "lbfgs"})";
  CHECK_REFUSED(space.prepare({fp16, lbfgs}), "optimizer: lbfgs", "fp32 or bf16");
  CHECK_EQ(space.run("lbfgs", {"precision=bf16", lbfgs})["status"].string(), "finished");
  CHECK_REFUSED(space.prepare({"precision=float16"}), "precision: ", "name is 'fp16'");
  CHECK_REFUSED(space.prepare({"precision=bfloat16"}), "precision: ", "name is 'bf16'");
  CHECK_REFUSED(space.prepare({fp16, "amp.init_scale=0"}), "amp.init_scale: is 0");
  CHECK_REFUSED(space.prepare({fp16, "amp.init_scale=1e39"}), "amp.init_scale: ", "above 0 and up to 3.4");
  for (const char* key : {"dtype=fp16", "autocast=true"})
    CHECK_REFUSED(space.prepare({key}), "name is 'precision'");
  CHECK_REFUSED(space.prepare({fp16, "amp.init_scale=1e-60"}), "amp: ", "init_scale");
  CHECK_REFUSED(space.prepare({fp16, "amp.growth_factor=1"}), "amp.growth_factor: ", "above 1");
  CHECK_REFUSED(space.prepare({fp16, "amp.backoff_factor=1"}), "amp.backoff_factor: ", "below 1");
  CHECK_REFUSED(space.prepare({fp16, "init_scale=2"}), "did you mean amp.init_scale?");

  const ArraysRun binary({{"x", ones({2})}, {"y", tensor({0.0, 1.0})}},
                         R"([{"type": "linear"}, {"type": "sigmoid"}])");
  for (const std::string& precision : both)
    CHECK_REFUSED(binary.prepare({precision, "loss.type=bce"}), "loss: bce", "bce_with_logits", "sigmoid");
}

TEST_CASE("the shipped 16-bit configs are the float32 recipe but for the precision") {
  const Json recipe = experiment::Config::read("configs/fashion_cnn.json").values();
  const Workspace space;
  for (const std::string precision : {"bf16", "fp16"}) {
    auto config = experiment::Config::read("configs/fashion_cnn_" + precision + ".json");
    for (const auto& [key, value] : recipe.object())
      CHECK_EQ(to_string(config.values()[key]), to_string(value));
    config.set("data.path=" + (space / "images").string());
    const experiment::Experiment built = experiment::prepare(config);
    CHECK_EQ(built.precision, precision == "fp16" ? float16 : bfloat16);
    CHECK_EQ(built.scaler.is_enabled(), precision == "fp16");
  }
}
