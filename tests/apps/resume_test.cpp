#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "table_run.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace reel::test;

namespace {

/// Dropout, shuffling, batch norm, a schedule, and fp16 with a scale that keeps changing.
const Words eventful{"precision=fp16",  "amp.growth_interval=7", "data.validation_fraction=0.2",
                     "train.epochs=60", "train.log_every=2",     "train.checkpoint_every=5"};

Words command(const std::string& out, const Words& assignments = eventful) {
  Words words{"train", "cnn.json", "--out", out, "--resume", "--log-level", "off"};
  for (const std::string& assignment : assignments) words.insert(words.end(), {"--set", assignment});
  return words;
}

/// Starts the command, and signals it once its run has so many records. Returns the status of `waitpid`.
int signal_after(const Workspace& space, const std::string& out, std::ptrdiff_t records, int signal,
                 const Words& assignments = eventful) {
  std::string line = "cd '" + space.path().string() + "' && exec '" REEL_COMMAND "' >/dev/null 2>&1";
  for (const std::string& word : command(out, assignments)) line += " '" + word + "'";
  const char* arguments[] = {"sh", "-c", line.c_str(), nullptr};
  pid_t child = 0;
  REQUIRE_EQ(posix_spawnp(&child, "sh", nullptr, nullptr, const_cast<char**>(arguments), environ), 0);
  const std::string file = out + "/metrics.jsonl";
  int status = 0;
  while (!exists(space / file) || std::ranges::count(space.read(file), '\n') < records) {
    if (waitpid(child, &status, WNOHANG) == child) return status;
    usleep(200);
  }
  kill(child, signal);
  waitpid(child, &status, 0);
  return status;
}

std::map<std::string, std::string> contents(const Workspace& space, const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(space / folder)) {
    if (entry.is_regular_file()) files[entry.path()] = space.read(entry.path());
  }
  return files;
}

void check_same_run(const Workspace& space, const std::string& a, const std::string& b) {
  CHECK((space.read(a + "/model.safetensors") == space.read(b + "/model.safetensors")));
  CHECK_EQ(space.read(a + "/metrics.jsonl"), space.read(b + "/metrics.jsonl"));
}

TrainOptions interrupt_after(std::int64_t steps) {
  return {.should_interrupt = [steps]() mutable { return steps-- == 0; }};
}

}  // namespace

TEST_CASE("a run that is killed ten times ends as an unbroken one does") {
  const Workspace space;
  REQUIRE_EQ(space.reel(command("unbroken")).status, 0);
  REQUIRE_GT(space.json("unbroken/summary.json")["amp"]["skipped_steps"].integer(), 0);
  std::minstd_rand random(1);
  for (int kill = 0; kill < 10; ++kill) signal_after(space, "killed", 12 * kill + 1 + random() % 10, SIGKILL);
  REQUIRE_EQ(space.reel(command("killed")).status, 0);
  CHECK(has(space.read("killed/train.log"), "resuming after step"));
  check_same_run(space, "killed", "unbroken");
  CHECK_EQ(contents(space, "killed").size(), contents(space, "unbroken").size());
}

TEST_CASE("Ctrl-C and SIGTERM save and stop") {
  const Workspace space;
  const Words endless{"train.epochs=1000000", "train.log_every=1", "train.checkpoint_every=1000000",
                      "schedule=null"};
  for (const int signal : {SIGINT, SIGTERM}) {
    const std::string out = "run" + std::to_string(signal);
    const int status = signal_after(space, out, 3, signal, endless);
    CHECK((WIFEXITED(status) && WEXITSTATUS(status) == 1));
    CHECK_FALSE(exists(space / out / "summary.json"));
    const std::int64_t steps = space.records(out, "train").back()["step"].integer();
    Words shorter = endless;
    shorter.push_back("train.steps=" + std::to_string(steps + 2));
    shorter.erase(shorter.begin());
    REQUIRE_EQ(space.reel(command(out, shorter)).status, 0);
    CHECK(has(space.read(out + "/train.log"), "resuming after step " + std::to_string(steps)));
  }
}

TEST_CASE("every optimizer and schedule goes on where it stood, at any step") {
  const TableRun space;
  const std::vector<Words> recipes = {
      {R"(optimizer={"type": "sgd", "lr": 0.1, "momentum": 0.9})", R"(schedule={"type": "one_cycle"})"},
      {R"(optimizer={"type": "rmsprop"})", R"(schedule={"type": "step", "step_size": 2, "warmup_steps": 3})",
       "train.accumulate=2"},
      {R"(optimizer={"type": "lbfgs", "max_iter": 2, "lr": 0.1})"},
      {"optimizer.lr=1", R"(schedule={"type": "plateau", "patience": 0})",
       R"(train.early_stopping={"patience": 2})"}};
  int count = 0;
  for (Words recipe : recipes) {
    INFO(recipe[0]);
    recipe.insert(recipe.end(), {"train.epochs=5", "train.batch_size=16", "train.log_every=3"});
    const std::string name = std::to_string(count++);
    space.run(name, recipe);
    while (space.run(name + "-broken", recipe, interrupt_after(1))["status"].string() == "interrupted")
      continue;
    check_same_run(space, name, name + "-broken");
  }
}

TEST_CASE("a finished run is left alone, or trains for longer") {
  const TableRun space;
  const Json summary = space.run("run", {"train.epochs=3"});
  const auto before = contents(space, "run");
  CHECK_EQ(to_string(space.run("run", {"train.epochs=3", "threads=1"})), to_string(summary));
  CHECK((contents(space, "run") == before));
  space.run("run", {"train.epochs=6"});
  space.run("whole", {"train.epochs=6"});
  CHECK((space.read("run/model.safetensors") == space.read("whole/model.safetensors")));
  CHECK_EQ(to_string(space.records("run", "validation")), to_string(space.records("whole", "validation")));
}

TEST_CASE("another model, other data or a damaged checkpoint is refused, and nothing changes") {
  const TableRun space;
  space.run("run", {}, interrupt_after(5));
  const auto refuse = [&](const std::string& assignment, const char* words) {
    const auto before = contents(space, "run");
    const Outcome outcome =
        space.reel({"train", "table.json", "--out", "run", "--resume", "--set", assignment});
    CHECK_EQ(outcome.status, 2);
    CHECK_MESSAGE(has(outcome.err, words), outcome.err);
    CHECK((contents(space, "run") == before));
  };
  refuse("model.0.out_features=9", "model.0.out_features was 8 and is now 9");
  refuse("model.1.type=relu", "model.1 was");
  refuse("train.steps=2", "asks for only 2");
  space.write("other.csv", pets() + "x,5,long,cat\n");
  refuse("data.path=other.csv", "not those that it began with");
  {
    const RunFolder held = RunFolder::resume(space / "run");
    refuse("seed=0", "another process");
    CHECK(has(space.reel({"train", "table.json", "--out", "run"}).err, "another process"));
  }
  CHECK(has(space.reel({"train", "table.json", "--out", "run"}).err, "--resume"));

  space.write("foreign/metrics.jsonl", "{}\n");
  CHECK_REFUSED(space.run("foreign"), "reel did not write");
  CHECK_EQ(space.read("foreign/metrics.jsonl"), "{}\n");
  space.run("early", {"train.early_stopping=true"});
  CHECK_REFUSED(space.run("early", {"train.epochs=30"}), "set it to false");

  std::string checkpoint = space.read("run/checkpoint.safetensors");
  space.write("run/checkpoint.safetensors", checkpoint.substr(0, checkpoint.size() / 2));
  refuse("seed=0", "damaged");
  checkpoint[checkpoint.size() - 40] ^= 1;
  space.write("run/checkpoint.safetensors", checkpoint);
  refuse("seed=0", "checksum");
  checkpoint.replace(checkpoint.find("reel.format_version") + 22, 1, "7");
  space.write("run/checkpoint.safetensors", checkpoint);
  refuse("seed=0", "format version \"7\"");
}

TEST_CASE("a full disk leaves the last checkpoint whole") {
  const TableRun space;
  const std::string wide = "model.0.out_features=2000";
  space.run("run", {wide}, interrupt_after(3));
  const std::string checkpoint = space.read("run/checkpoint.safetensors");
  const Outcome outcome =
      space.reel({"train", "table.json", "--out", "run", "--resume", "--set", wide}, ".", "ulimit -f 64 &&");
  CHECK_EQ(outcome.status, 1);
  CHECK_MESSAGE(has(outcome.err, "cannot write 'run/checkpoint.safetensors'"), outcome.err);
  CHECK((space.read("run/checkpoint.safetensors") == checkpoint));
  space.run("run", {wide});
  space.run("whole", {wide});
  check_same_run(space, "run", "whole");
}

TEST_CASE("early stopping ends with the weights of the best validation") {
  std::minstd_rand random(1);
  const TableRun space(
      table_of("a,b,y", 60,
               [&](int) {
                 return cells({std::to_string(random() % 100), std::to_string(random() % 100),
                               std::to_string(random() % 2)});
               }),
      R"("y")");
  const Words noise{"data.validation_fraction=0.5", "train.epochs=500", "train.early_stopping.patience=3"};
  const Json summary = space.run("run", noise);
  const Json::List records = space.records("run", "validation");
  const Json& best =
      *std::ranges::min_element(records, {}, [](const Json& record) { return record["loss"].number(); });
  CHECK(summary["stopped_early"].boolean());
  CHECK_EQ(summary["best_step"].integer(), best["step"].integer());
  CHECK_EQ(summary["steps"].integer(), best["step"].integer() + 3);
  CHECK_EQ(summary["validation"]["loss"].number(), best["loss"].number());
  space.run("short", {noise[0], "train.steps=" + to_string(best["step"])});
  CHECK((space.read("run/model.safetensors") == space.read("short/model.safetensors")));

  const Json by_auc = space.run("auc", {noise[0], noise[1], noise[2], "train.monitor=auc"});
  for (const Json& record : space.records("auc", "validation"))
    CHECK_LE(record["auc"].number(), by_auc["validation"]["auc"].number());
  CHECK_EQ(space.run("strict", {noise[0], noise[2], "train.early_stopping.min_delta=9"})["steps"].integer(),
           4);
  CHECK_REFUSED(space.prepare({"train.monitor=rmse"}), "train.monitor", "accuracy");
  CHECK_REFUSED(space.prepare({noise[2], "data.validation_fraction=0"}), "train.early_stopping",
                "validation_fraction");
}

TEST_CASE("callbacks see each step and record, and may end the run") {
  const TableRun space;
  std::int64_t last_step = 0;
  std::string records;
  const Json summary =
      space.run("run", {},
                {.on_step = [&](std::int64_t step) { CHECK_EQ(step, ++last_step); },
                 .on_record = [&](const Json& record) { records += to_string(record) + "\n"; },
                 .should_finish = [&] { return last_step == 5; }});
  CHECK_EQ(summary["status"].string(), "finished");
  CHECK_EQ(summary["steps"].integer(), 5);
  CHECK_EQ(records, space.read("run/metrics.jsonl"));
}
