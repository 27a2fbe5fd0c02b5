// reel quantize, and what takes the runs that it writes.

#include "reel/experiment/quantize.hpp"

#include "arrays_run.hpp"
#include "reel/experiment/predictor.hpp"

using namespace reel;
using namespace reel::test;
using experiment::Predictor;

namespace {

Json printed(const Outcome& outcome) {
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return Json::parse(outcome.out);
}

void check_refused(const Outcome& outcome, const char* words) {
  CHECK_EQ(outcome.status, 2);
  CHECK_MESSAGE(has(outcome.err, words), outcome.err);
}

}  // namespace

TEST_CASE("quantize writes a run that test, predict, report and Predictor accept") {
  const Workspace folder;
  folder.train("run");
  const Json result = printed(folder.reel({"quantize", "run", "--out", "small"}));
  CHECK_EQ(result["split"].string(), "test");
  CHECK_EQ(result["calibration_samples"].integer(), 50);
  CHECK_EQ(to_string(result["quantized"]), to_string(Json::parse(R"(["0", "6"])")));
  CHECK_EQ(result["before"]["accuracy"].number(),
           folder.json("run/summary.json")["test"]["accuracy"].number());
  CHECK_EQ(result["after"]["accuracy"].number(), result["before"]["accuracy"].number());
  CHECK_NE(result["after"]["loss"].number(), result["before"]["loss"].number());
  CHECK_EQ(result["weight_bytes"]["after"].integer(), 8 * 9 + 3 * 96 + (8 + 3) * 8 + 2 * 12);

  const Tensor images = randint(0, 256, {5, 1, 6, 8}).to(uint8);
  Predictor floats(folder / "run");
  Predictor bytes(folder / "small");
  CHECK_CLOSE(bytes.predict_batch(images).probabilities, floats.predict_batch(images).probabilities, 0.05);
  const Tensor typical = images % 32 + 16;
  CHECK_CLOSE(bytes.layer_output("4", typical), floats.layer_output("4", typical), 0.05);

  remove_all(folder / "run");
  for (const Words& command : {Words{"test", "small"}, Words{"test", "small", "images"}})
    CHECK_EQ(printed(folder.reel(command))["loss"].number(), result["after"]["loss"].number());
  const Outcome predicted = folder.reel({"predict", "small", "images/t10k-images-idx3-ubyte.gz"});
  CHECK_MESSAGE(predicted.out.starts_with("prediction,probability_0"), predicted.err);
  CHECK_EQ(folder.reel({"report", "small"}).status, 0);
}

TEST_CASE("quantize takes other data where the run's own has gone or changed") {
  const Workspace folder;
  folder.train("run", {"precision=bf16"});
  rename(folder / "images", folder / "moved");
  check_refused(folder.reel({"quantize", "run", "--out", "small"}), "--data");
  folder.write_images("images/train", 50, 8, 8);
  folder.write_images("images/t10k", 20, 8, 8);
  check_refused(folder.reel({"quantize", "run", "--out", "small"}), "has changed");
  CHECK_FALSE(exists(folder / "small"));
  const Json result = printed(
      folder.reel({"quantize", "run", "--out", "small", "--data", "moved", "--samples", "7", "--skip", "0"}));
  CHECK_EQ(result["calibration_samples"].integer(), 7);
  CHECK_EQ(result["left_in_float"]["0"].string(), "it was skipped");
  CHECK_EQ(printed(folder.reel({"test", "small", "moved"}))["loss"].number(),
           result["after"]["loss"].number());
}

TEST_CASE("quantize overwrites nothing, and a quantized run is refused where it cannot serve") {
  const Workspace folder;
  folder.train("run");
  const std::string weights = folder.read("run/model.safetensors");
  check_refused(folder.reel({"quantize", "run", "--out", "run"}), "new or an empty folder");
  CHECK_EQ(folder.read("run/model.safetensors"), weights);
  check_refused(folder.reel({"quantize", "none", "--out", "small"}), "does not exist");
  check_refused(folder.reel({"quantize", "run", "--out", "small", "--samples", "0"}), "1 or more");
  check_refused(folder.reel({"quantize", "run", "--out", "small", "--skip", "head"}), "\"head\"");
  printed(folder.reel({"quantize", "run", "--out", "small"}));
  check_refused(folder.reel({"quantize", "small", "--out", "again"}), "quantized already");
  check_refused(folder.reel({"train", "cnn.json", "--out", "again", "--set", "init_from=small"}),
                "cannot be trained");
  CHECK_REFUSED(Predictor(folder / "small", {.device = Device("cuda:0")}), "only on the CPU");

  const auto file = folder / "small/model.safetensors";
  data::Metadata metadata = data::load_metadata(file);
  StateDict state = data::load(file);
  state.set("6.input_scale", tensor(-1.0));
  data::save(state, file, {.metadata = metadata});
  check_refused(folder.reel({"test", "small", "images"}), "scale -1");
  metadata["reel.int8_version"] = "2";
  data::save(state, file, {.metadata = metadata});
  check_refused(folder.reel({"test", "small", "images"}), "int8 format version");
}

TEST_CASE("a residual's layers fuse, and quantize_run leaves the random numbers alone") {
  manual_seed(0);
  const Tensor x = randn({40, 6});
  const ArraysRun folder({{"x", x}, {"y", x.sum(1)}}, R"([
    {"type": "residual", "layers": [{"type": "linear", "out_features": 9}, {"type": "batch_norm1d"},
                                    {"type": "relu"}, {"type": "linear"}]}, {"type": "linear"}])");
  folder.run("run");
  manual_seed(5);
  const experiment::QuantizedRun result = experiment::quantize_run(folder / "run");
  const Tensor drawn = randn({3});
  manual_seed(5);
  CHECK_EQUAL(drawn, randn({3}));
  CHECK_EQ(result.comparison()["split"].string(), "train");
  result.save(folder / "small");
  CHECK_REFUSED(result.save(folder / "small"), "never overwritten");
  CHECK(experiment::is_quantized_run(folder / "small"));
  CHECK_FALSE(experiment::is_quantized_run(folder / "run"));
  CHECK_FALSE(folder.weights("small").contains("0.1.running_mean"));
  CHECK_CLOSE(Predictor(folder / "small").predict_batch(x).values,
              Predictor(folder / "run").predict_batch(x).values, 0.05);
}

TEST_CASE("quantize warns when the loss has risen much, and a report tells of int8") {
  manual_seed(0);
  const Tensor x = randn({200, 2});
  const ArraysRun space({{"x", x}, {"y", x.sum(1, keepdim)}}, R"([{"type": "linear"}])");
  space.run("run", {"train.steps=200", R"(loss={"type": "mse"})"});
  const Outcome outcome = space.reel({"quantize", "run", "--out", "small", "--samples", "2"});
  CHECK_EQ(outcome.status, 0);
  CHECK(has(outcome.err, "warning: the loss has risen"));
  CHECK(has(space.reel({"report", "small"}).out, "quantized to int8"));
  CHECK(has(space.reel({"report", "run", "small"}).out, "small (int8)"));
}
