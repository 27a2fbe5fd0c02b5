#include "table_run.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace reel::test;

TEST_CASE("a config merges over the one that it extends, and paths stay with their files") {
  const TableRun space;
  space.write("deep/test.csv", pets());
  space.write("deep/middle.json",
              R"({"extends": "../table.json", "data": {"test_path": "test.csv"}, "train": {"steps": 7},
    "optimizer": {"type": "sgd", "momentum": 0.5}})");
  space.write(
      "deep/er/top.json",
      R"({"extends": "../middle.json", "optimizer": {"nesterov": true}, "model": [{"type": "linear"}]})");
  const Json config = prepare(Config::read(space / "deep/er/top.json")).config;
  CHECK_EQ(config["data"]["path"].string(), (space / "table.csv").string());
  CHECK_EQ(config["data"]["test_path"].string(), (space / "deep/test.csv").string());
  CHECK_EQ(config["train"]["steps"].integer(), 7);
  CHECK_EQ(config["optimizer"]["momentum"].number(), 0.5);
  CHECK(config["optimizer"]["nesterov"].boolean());
  CHECK_EQ(config["model"].list().size(), 1);
  CHECK_FALSE(config.contains("extends"));

  space.write("loop.json", R"({"extends": "loop.json"})");
  CHECK_REFUSED(Config::read(space / "loop.json"), "extend itself");
  space.write("lost.json", R"({"extends": "gone.json"})");
  CHECK_REFUSED(Config::read(space / "lost.json"), "gone.json", "cannot be read");
}

TEST_CASE("a run's config.json gives its weights again") {
  const TableRun space;
  space.run("first", {"model=null", "train={}", R"(data.split={"folds": 3})"});
  REQUIRE_EQ(space.reel({"train", "first/config.json", "--out", "second"}).status, 0);
  CHECK((space.read("first/model.safetensors") == space.read("second/model.safetensors")));
}

TEST_CASE("a dry run tells shapes, parameters and memory, and writes nothing") {
  const Workspace space;
  const std::ptrdiff_t entries = space.entries();
  const Outcome outcome = space.reel({"train", "cnn.json", "--dry-run"});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  for (const char* part : {"[1, 6, 8]", "Conv2d       [8, 6, 8]  72\n", "Linear       [3]        291\n",
                           "parameters: 379", "gradients    1.5 kB"})
    CHECK_MESSAGE(has(outcome.out, part), outcome.out);
  CHECK_EQ(space.entries(), entries);
}

TEST_CASE("the shipped schema is that of the tables; reel schema writes it again") {
  const Workspace space;
  CHECK((space.reel({"schema"}).out == space.read(std::filesystem::absolute("configs/config.schema.json"))));
}

TEST_CASE("the shipped configs for a table, an autoencoder and sequences learn") {
  const Workspace space;
  const auto run = [&](const std::string& name, const Words& assignments) {
    Config config = Config::read("configs/" + name + ".json");
    for (const std::string& assignment : assignments) config.set(assignment);
    Experiment built = prepare(config);
    return train(built, RunFolder::create(space / name));
  };
  CHECK_GT(run("table", {})["validation"]["accuracy"].number(), 0.8);
  space.write_images("squares/train", 64, 28, 28);
  space.write_images("squares/t10k", 16, 28, 28);
  const Words small{"data.path=" + (space / "squares").string(), "train.steps=25", "train.batch_size=16",
                    "schedule.warmup_steps=2"};
  const Json rebuilt = run("autoencoder", small)["test"];
  CHECK_LT(rebuilt["rmse"].number(), rebuilt["baseline"].number());
  CHECK_GT(run("sequences", small)["test"]["accuracy"].number(), 0.7);
}
