// --check, on the real command.

#include <algorithm>

#include "reel/inspect/checker.hpp"
#include "workspace.hpp"

using namespace reel;
using namespace reel::test;

namespace {

constexpr const char* softmax_model =
    R"(model=[{"type": "flatten"}, {"type": "linear", "out_features": 3}, {"type": "softmax", "dim": 1}])";

}  // namespace

TEST_CASE("eval --check reports on standard error, and succeeds") {
  const Workspace space;
  const std::string program = "x = torch.ones(2, 2)\n(x - x.mean(1)).log().shape";
  const Outcome both = space.reel({"eval", "--check", program});
  CHECK_EQ(both.status, 0);
  CHECK_EQ(both.out, "torch.Size([2, 2])\n");
  CHECK(both.err.starts_with("line 2: reduced-axis-broadcast: "));
  CHECK(has(both.err, "\nline 2: non-finite: "));
  CHECK_EQ(space.reel({"eval", program}).err, "");
  CHECK_EQ(space
               .reel({"eval", "--check", "--check-off", "non-finite", "--check-off", "reduced-axis-broadcast",
                      program})
               .err,
           "");
  CHECK(
      has(space.reel({"eval", "--jsonl", "--check", program}).out, R"({"rule": "non-finite", "line": 2, )"));
}

TEST_CASE("an unknown rule is refused with the names of all") {
  const Workspace space;
  for (const char* command : {"eval", "train"}) {
    const Outcome outcome = space.reel({command, "cnn.json", "--check", "--check-off", "nan"});
    CHECK_EQ(outcome.status, 2);
    for (const std::string_view rule : inspect::rule_names()) CHECK(has(outcome.err, std::string(rule)));
  }
}

TEST_CASE("train --check speaks of layers and of the config") {
  const Workspace space;
  const Words softmax{"train", "cnn.json", "--check", "--set", softmax_model};
  const auto with = [&](const Words& more) {
    Words arguments = softmax;
    arguments.insert(arguments.end(), more.begin(), more.end());
    const Outcome outcome = space.reel(arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.err;
  };
  const std::string raw =
      with({"--out", "raw", "--log-level", "off", "--set", R"(data.normalize={"mean": 0, "std": 0.004})"});
  CHECK_MESSAGE(raw.starts_with("unscaled-input: in module 1, "), raw);
  CHECK(has(raw, "remedy: set data.normalize to true\ndouble-softmax: "));
  CHECK_EQ(std::ranges::count(raw, '\n'), 4);
  CHECK_FALSE(has(raw, ".cpp"));
  CHECK(has(space.read("raw/train.log"), "double-softmax: "));
  CHECK(has(with({"--out", "logged"}), "double-softmax: "));
  CHECK_FALSE(has(with({"--out", "off", "--check-off", "double-softmax"}), "remedy"));
}

TEST_CASE("no shipped config has a finding") {
  const Workspace space;
  space.write_images("squares/train", 32, 28, 28);
  space.write_images("squares/t10k", 16, 28, 28);
  std::string letters;
  for (int i = 0; i < 1000; ++i) letters += static_cast<char>('a' + i * i % 23);
  space.write("text.txt", letters);

  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::absolute("configs"))) {
    const std::string name = entry.path().stem();
    // A sweep's runs are those of the config that it extends.
    if (entry.path().extension() != ".json" || name == "config.schema" || name.ends_with("_sweep")) continue;
    const std::string config = space.read(entry.path());
    Words arguments{"train", entry.path(),        "--out", name, "--check", "--set", "train.steps=6",
                    "--set", "train.batch_size=4"};
    if (has(config, "warmup_steps")) arguments.insert(arguments.end(), {"--set", "schedule.warmup_steps=2"});
    if (has(config, R"("type": "fashion_mnist")"))
      arguments.insert(arguments.end(), {"--set", "data.path=squares"});
    if (has(config, R"("type": "text")")) arguments.insert(arguments.end(), {"--set", "data.path=text.txt"});
    const Outcome outcome = space.reel(arguments);
    CHECK_MESSAGE((outcome.status == 0 && !has(outcome.err, "remedy: ")), name, ": ", outcome.err);
    ++count;
  }
  CHECK_GE(count, 9);
}
