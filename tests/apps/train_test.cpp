// Runs that work, through the real program.

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "reel/data/data.hpp"
#include "support/tensors.hpp"
#include "workspace.hpp"

using namespace reel;
using namespace reel::test;

TEST_CASE("a run fills its folder, prints its summary and logs plain lines") {
  const Workspace space;
  const Outcome outcome = space.train("deep/run", {"train.epochs=8", "train.log_every=15"});

  const Json summary = space.json("deep/run/summary.json");
  CHECK_EQ(summary["format_version"].integer(), 1);
  CHECK_EQ(summary["status"].string(), "finished");
  CHECK_EQ(summary["steps"].integer(), 32);
  CHECK_EQ(summary["parameters"].integer(), 8 * 9 + 2 * 8 + 3 * 96 + 3);
  CHECK_GT(summary["seconds"].number(), 0);
  CHECK_EQ(summary["test"]["accuracy"].number(), 1);
  CHECK_EQ(summary["test"]["baseline"].number(), 0.5);
  CHECK_FALSE(summary.contains("validation"));
  CHECK_EQ(Json::parse(outcome.out)["run"].string(), "deep/run");
  CHECK_EQ(to_string(Json::parse(outcome.out)["test"]), to_string(summary["test"]));

  const Json::List records = space.records("deep/run", "train");
  CHECK_EQ(column(records, "step"), "[15, 30, 32]");
  CHECK_EQ(column(records, "epoch"), "[3, 7, 7]");
  CHECK_LT(records[2]["loss"].number(), records[0]["loss"].number());
  CHECK_EQ(space.records("deep/run", "test").at(0)["loss"].number(), summary["test"]["loss"].number());

  for (const std::string& log : {outcome.err, space.read("deep/run/train.log")}) {
    for (const char* part : {"epoch 4/8  step 15/32  loss ", "samples/s", " left", "accuracy 1.0000"}) {
      CHECK_MESSAGE(has(log, part), log);
    }
    CHECK_EQ(log.find_first_of("\r\x1b"), std::string::npos);
  }

  std::string listing;
  for (const auto& [name, value] : data::load(space / "deep/run/model.safetensors")) {
    listing += name + to_string(value.shape()) + " ";
  }
  CHECK_EQ(listing,
           "0.weight[8, 1, 3, 3] 1.weight[8] 1.bias[8] 1.running_mean[8] 1.running_var[8] "
           "1.num_batches_tracked[] 6.weight[3, 96] 6.bias[3] ");
  CHECK_EQ(data::load(space / "deep/run/model.safetensors").at("1.num_batches_tracked").item<int>(), 32);
  CHECK_EQ(std::distance(std::filesystem::directory_iterator(space / "deep/run"), {}), 10);

  const data::Metadata metadata = data::load_metadata(space / "deep/run/model.safetensors");
  CHECK_EQ(metadata.at("reel.format_version"), "1");
  CHECK_EQ(metadata.at("reel.preprocessing"), to_string(summary["preprocessing"]));
  const Tensor pixels = data::read_idx(space / "images/train-images-idx3-ubyte.gz").to(float64) / 255;
  const Json& saved = summary["preprocessing"];
  CHECK_EQ(to_string(saved["shape"]), "[1, 6, 8]");
  CHECK_CLOSE(tensor(saved["mean"].list().at(0).number(), {.dtype = float64}), pixels.mean(), 1e-12);
  CHECK_CLOSE(tensor(saved["std"].list().at(0).number(), {.dtype = float64}),
              (pixels - pixels.mean()).pow(2).mean().sqrt(), 1e-12);
}

TEST_CASE("records hold the mean loss since the last one, and watching does not change the weights") {
  const Workspace space;
  space.train("each",
              {"data.validation_fraction=0.2", "train.steps=7", "train.log_every=1", "train.eval_every=2"});
  space.train("few", {"data.validation_fraction=0.2", "train.steps=7", "train.log_every=4"});
  CHECK(space.read("each/model.safetensors") == space.read("few/model.safetensors"));

  const Json::List each = space.records("each", "train");
  const Json::List few = space.records("few", "train");
  CHECK_EQ(column(each, "epoch"), "[0, 0, 0, 1, 1, 1, 2]");
  CHECK_EQ(column(few, "step"), "[4, 7]");
  const double sum = each[4]["loss"].number() + each[5]["loss"].number() + each[6]["loss"].number();
  CHECK_EQ(few[1]["loss"].number(), doctest::Approx(sum / 3));
  CHECK_EQ(each[0]["lr"].number(), 0.005);
  CHECK_EQ(each[1]["lr"].number(), 0.01);
  CHECK_LT(each[6]["lr"].number(), 0.001);
  CHECK_EQ(column(space.records("each", "validation"), "step"), "[2, 4, 6, 7]");
  CHECK_EQ(column(space.records("few", "validation"), "step"), "[3, 6, 7]");
  CHECK(has(space.read("few/train.log"), "40 train, 10 validation, 20 test"));
}

TEST_CASE("a seed gives the same bytes on 1, 2 and 5 threads, and another seed does not") {
  const Workspace space;
  space.write_images("images/train", 200, 28, 28);  // enough work to be shared among threads
  space.write_images("images/t10k", 20, 28, 28);
  const auto run = [&](const std::string& threads, const std::string& seed) {
    const std::string name = "run-" + threads + "-" + seed;
    const Outcome outcome =
        space.train(name, {"threads=" + threads, "seed=" + seed, "train.batch_size=96", "train.steps=4"});
    CHECK(has(outcome.err, "threads: " + threads));
    CHECK_FALSE(has(outcome.err, "TBB"));  // its warning that it gave fewer
    return space.read(name + "/model.safetensors") + space.read(name + "/metrics.jsonl");
  };
  const std::string single = run("1", "7");
  CHECK(run("2", "7") == single);
  CHECK(run("5", "7") == single);
  CHECK(run("1", "8") != single);
}

TEST_CASE("config.json has every default, and reproduces the run from another folder") {
  const Workspace space;
  space.train("first", {"model.1.momentum=null", "data.validation_fraction=0.1", "train.steps=5", "seed=4"});
  const Json config = space.json("first/config.json");
  CHECK_EQ(config["data"]["path"].string(), (space / "images").string());
  CHECK_EQ(
      to_string(config["model"].list()[0]),
      R"({"type": "conv2d", "out_channels": 8, "kernel_size": 3, "stride": 1, "padding": 1, "dilation": 1, )"
      R"("groups": 1, "bias": false, "padding_mode": "zeros"})");
  CHECK_EQ(config["model"].list()[3]["stride"].integer(), 2);
  CHECK_EQ(config["model"].list()[6]["out_features"].integer(), 3);
  CHECK_EQ(
      to_string(config["train"]),
      R"({"steps": 5, "batch_size": 16, "accumulate": 1, "shuffle": true, "log_every": 5, "eval_every": 3, "monitor": "loss"})");
  CHECK_EQ(config["optimizer"]["weight_decay"].number(), 0.01);

  REQUIRE_EQ(space.reel({"train", "../../first/config.json", "--out", "again"}, "far/away").status, 0);
  for (const std::string file : {"config.json", "metrics.jsonl", "model.safetensors"}) {
    CHECK_MESSAGE(space.read("first/" + file) == space.read("far/away/again/" + file), file);
  }
}

TEST_CASE("paths are relative to the config, and in --set to the working folder") {
  const Workspace space;
  space.write_images("elsewhere/own/train", 30);
  const Outcome by_config = space.reel({"train", "../cnn.json"}, "elsewhere");
  const Outcome by_set = space.reel({"train", "--set", "data.path=own", "../cnn.json"}, "elsewhere");
  CHECK(has(by_config.err, "50 train, 0 validation, 20 test"));
  CHECK(has(by_set.err, "27 train, 3 validation, 0 test"));

  const std::string first = Json::parse(by_config.out)["run"].string();
  CHECK(first.starts_with("runs/cnn-"));
  CHECK_NE(Json::parse(by_set.out)["run"].string(), first);
  CHECK(exists(space / "elsewhere" / first / "model.safetensors"));
}

TEST_CASE("--log-level sets what reaches the console, and train.log keeps its lines") {
  const Workspace space;
  create_directory(space / "quiet");
  const Outcome quiet = space.reel({"train", "cnn.json", "--out", "quiet", "--log-level", "error"});
  CHECK_EQ(quiet.err, "");
  CHECK(has(space.read("quiet/train.log"), "step 12/12"));
  CHECK(
      has(space.reel({"train", "cnn.json", "--log-level", "debug"}).err, "debug: 6.weight: float32 [3, 96]"));
  CHECK(has(space.train("idle", {"train.eval_every=2"}).err, "warning: train.eval_every"));
}

TEST_CASE("a run warns of spare outputs, and when it is no better than the baseline") {
  const Workspace space;
  const auto warnings = [&](const std::string& run, const Words& assignments) {
    std::istringstream lines(space.train(run, assignments).err);
    Words found;
    for (std::string line; std::getline(lines, line);) {
      if (has(line, "warning: ")) found.push_back(line);
    }
    return found;
  };
  CHECK(warnings("good", {"train.epochs=8"}).empty());

  const Words spare = warnings("spare", {"train.epochs=8", "model.6.out_features=5"});
  REQUIRE_EQ(spare.size(), 1);
  CHECK(has(spare[0], "model.6.out_features: gives 5 scores, but the data has 3 classes"));

  // Inputs scaled to nothing leave only the bias, which guesses one class.
  const Words blind =
      warnings("blind", {"data.validation_fraction=0.2", "data.normalize={\"mean\": 0, \"std\": 1e30}",
                         R"(model=[{"type": "flatten"}, {"type": "linear"}])"});
  REQUIRE_EQ(blind.size(), 1);
  CHECK(has(blind[0], "the test accuracy"));
  CHECK(has(blind[0], "no better than the baseline"));
}

TEST_CASE("--set replaces a saved config's whole optimizer, and sgd learns") {
  const Workspace space;
  space.train("adamw", {"train.epochs=8"});
  const Outcome outcome = space.reel(
      {"train", "adamw/config.json", "--out", "sgd", "--set", R"(optimizer={"type":"sgd","lr":0.1})"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK_EQ(space.json("sgd/config.json")["optimizer"]["type"].string(), "sgd");
  CHECK_EQ(space.json("sgd/summary.json")["test"]["accuracy"].number(), 1);
}

TEST_CASE("a terminal gets a bar that fits its width, in place of the plain lines") {
  const Workspace space;
  const int terminal = ::posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK);
  REQUIRE((terminal >= 0 && ::grantpt(terminal) == 0 && ::unlockpt(terminal) == 0));
  const winsize window{.ws_row = 24, .ws_col = 80};
  ::ioctl(terminal, TIOCSWINSZ, &window);
  const std::string command = "cd '" + space.path().string() +
                              "' && TERM=xterm '" REEL_COMMAND "' train cnn.json --out run >result 2>" +
                              ::ptsname(terminal);
  CHECK_EQ(std::system(command.c_str()), 0);
  std::string shown;
  char block[1024];
  for (ssize_t got = 0; (got = ::read(terminal, block, sizeof block)) > 0;) shown.append(block, got);
  ::close(terminal);

  const std::size_t start = shown.rfind("epoch 3/3 [########");
  REQUIRE_MESSAGE(start != std::string::npos, shown);
  const std::string bar = shown.substr(start, shown.find('\x1b', start) - start);
  CHECK_LT(bar.size(), 80);
  CHECK_MESSAGE((has(bar, "#] 100%  loss ") && bar.ends_with("samples/s  0:00 left")), bar);
  CHECK(shown.ends_with("\r\x1b[K"));
  CHECK_FALSE(has(shown, "step 5/12"));
  CHECK(has(space.read("run/train.log"), "step 5/12"));
}

TEST_CASE("the shipped spirals config learns") {
  const Workspace space;
  const Outcome outcome = space.reel({"train", std::filesystem::absolute("configs/spirals.json")});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  const Json summary = Json::parse(outcome.out);
  CHECK_GE(summary["validation"]["accuracy"].number(), 0.97);
  CHECK_LT(summary["validation"]["baseline"].number(), 0.4);
}

TEST_CASE("the shipped Fashion-MNIST configs build the benchmark's models") {
  const Workspace space;
  space.write_images("images/train", 8, 28, 28);
  space.write_images("images/t10k", 4, 28, 28);
  const auto parameters = [&](const char* config) {
    const Outcome outcome = space.reel(
        {"train", std::filesystem::absolute(config), "--set", "data.path=images", "--set", "train.steps=1"});
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return Json::parse(outcome.out)["parameters"].integer();
  };
  CHECK_EQ(parameters("configs/fashion_cnn.json"), 32 * 9 + 64 + 64 * 32 * 9 + 128 + 3137 * 128 + 129 * 10);
  CHECK_EQ(parameters("configs/fashion_mlp.json"), 785 * 256 + 257 * 128 + 129 * 10);
}

TEST_CASE("info, help and version go to standard output") {
  const Workspace space;
  const Outcome info = space.reel({"info"});
  CHECK_EQ(info.status, 0);
  for (const char* part :
       {"version: ", "build: ", "SIMD targets: ", "native bf16: ", "threads: ", "devices: cpu"}) {
    CHECK_MESSAGE(has(info.out, part), info.out);
  }
  CHECK(has(info.out, simd_target()));
  const std::string help = space.reel({"train", "--help"}).out;
  CHECK(has(help, "--set KEY=VALUE"));
  CHECK_FALSE(has(help, "KEY=VALUE ..."));
  CHECK(space.reel({"--version"}).out.starts_with("reel "));
}

TEST_CASE("--profile times the training steps alone, and changes no weight") {
  const Workspace space;
  space.train("plain");
  CHECK_FALSE(exists(space / "plain/profile.txt"));
  const Outcome outcome = space.reel({"train", "cnn.json", "--out", "timed", "--profile"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK_EQ(Json::parse(outcome.out)["steps"].integer(), 12);
  CHECK(space.read("timed/model.safetensors") == space.read("plain/model.safetensors"));

  const std::string table = space.read("timed/profile.txt");
  CHECK_MESSAGE(has(outcome.err, table), outcome.err);
  CHECK_MESSAGE(has(table, "the training steps took"), table);
  std::istringstream row(table.substr(table.find("\nAdamW")));
  std::string name, phase, calls;
  row >> name >> phase >> calls;
  CHECK_EQ(phase + " " + calls, "optimizer 12");

  const Json trace = space.json("timed/trace.json");
  int convolutions = 0;
  for (const Json& event : trace["traceEvents"].list())
    convolutions += event["name"].string() == "conv2d" && event["cat"].string() == "forward" ? 1 : 0;
  CHECK_EQ(convolutions, 12);
}
