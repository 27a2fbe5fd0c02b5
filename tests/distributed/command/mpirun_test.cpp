#include "job.hpp"

using namespace reel;
using namespace reel::test;

namespace {

constexpr const char* mlp =
    R"([{"type": "linear", "out_features": 16}, {"type": "tanh"}, {"type": "linear"}])";
constexpr const char* plain_cnn = R"(model=[{"type": "conv2d", "out_channels": 4, "kernel_size": 3},
  {"type": "tanh"}, {"type": "flatten"}, {"type": "linear"}])";

/// In batches of 8, the last has one sample.
StateDict samples() {
  manual_seed(0);
  return labelled(randn({41, 5}));
}

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

/// Trains into "alone" and into "ranks", and compares the weights and every record.
void check_as_one_process(const Workspace& space, int ranks, const std::string& config,
                          const Words& assignments, const std::string& program = REEL_COMMAND) {
  for (const char* run : {"alone", "ranks"}) remove_all(space / run);
  Words alone = train_words(config, "alone", assignments);
  REQUIRE_EQ(space.reel({alone.begin() + 1, alone.end()}).status, 0);
  Words together = train_words(config, "ranks", assignments);
  together[0] = program;
  const Outcome outcome = Job(space, ranks, together).succeed();
  CHECK_EQ(Json::parse(outcome.out)["distributed"]["ranks"].integer(), ranks);
  CHECK_EQ(occurrences(outcome.err, "run folder: "), 1);

  const StateDict weights = data::load(space / "ranks/model.safetensors");
  for (const auto& [name, want] : data::load(space / "alone/model.safetensors")) {
    INFO(name);
    CHECK_LT((weights.at(name) - want).abs().max().item<double>(), 1e-4);
  }
  for (const char* split : {"train", "validation"}) {
    const Json::List got = space.records("ranks", split);
    const Json::List want = space.records("alone", split);
    REQUIRE_EQ(column(got, "step"), column(want, "step"));
    CHECK_EQ(column(got, "lr"), column(want, "lr"));
    for (std::size_t i = 0; i < got.size(); ++i)
      CHECK_EQ(got[i]["loss"].number(), doctest::Approx(want[i]["loss"].number()).epsilon(1e-4));
  }
}

void check_same_bytes(const Workspace& space, const std::string& a, const std::string& b) {
  CHECK((space.read(a + "/model.safetensors") == space.read(b + "/model.safetensors")));
  CHECK_EQ(space.read(a + "/metrics.jsonl"), space.read(b + "/metrics.jsonl"));
}

}  // namespace

TEST_CASE("two and three ranks end as one process does, with a short last batch") {
  const ArraysRun space(samples(), mlp);
  for (const int ranks : {2, 3}) {
    check_as_one_process(space, ranks, "arrays.json",
                         {"train.steps=30", "train.batch_size=8", "train.shuffle=true",
                          R"(optimizer={"type": "adamw", "lr": 0.01})", R"(schedule={"type": "cosine"})"});
  }
}

TEST_CASE("class weights, ignored labels, accumulation, clipping and sums are those of the whole step") {
  StateDict arrays = samples();
  // One rank's whole share of a batch, and a whole step.
  arrays.at("y").narrow(0, 3, 3).fill_(-100);
  arrays.at("y").narrow(0, 16, 16).fill_(-100);
  const ArraysRun space(arrays, mlp);
  const Words steps{"train.steps=12", "train.batch_size=8", "train.accumulate=2", "optimizer.momentum=0.9",
                    "optimizer.weight_decay=0.1"};
  check_as_one_process(
      space, 3, "arrays.json",
      steps + Words{"train.clip_grad_norm=0.2", R"(loss={"type": "cross_entropy", "weight": [1, 5, 0.2]})"});
  check_as_one_process(
      space, 3, "arrays.json",
      steps + Words{"optimizer.lr=0.01", R"(loss={"type": "cross_entropy", "reduction": "sum"})"});
}

TEST_CASE("early stopping and a plateau schedule go as in one process") {
  const ArraysRun space(samples(), mlp);
  check_as_one_process(space, 2, "arrays.json",
                       {"train.steps=400", "train.batch_size=8", "data.validation_fraction=0.3",
                        "optimizer.lr=0.5", R"(train.early_stopping={"patience": 4, "min_delta": 0.01})",
                        R"(schedule={"type": "plateau", "patience": 0, "factor": 0.5})"});
  CHECK(space.json("ranks/summary.json")["stopped_early"].boolean());
  CHECK_LT(space.records("ranks", "train").back()["lr"].number(), 0.5);
}

TEST_CASE("ranks that share the evaluation give one process's metrics for the best weights") {
  manual_seed(1);
  StateDict arrays = labelled(randn({150, 5}));
  arrays.at("y").narrow(0, 30, 40).fill_(-100);  // all of a batch of 32, and parts of two others
  StateDict both = samples();
  both.set("x_test", arrays.at("x"));
  both.set("y_test", arrays.at("y"));
  const ArraysRun space(both, mlp);
  data::save(arrays, space / "test.npz");
  const Words settings{"train.steps=60", "train.batch_size=8", "data.validation_fraction=0.3",
                       "optimizer.lr=0.5", R"(train.early_stopping={"patience": 3})"};
  Job(space, 3, train_words("arrays.json", "run", settings)).succeed();
  const Json summary = space.json("run/summary.json");
  REQUIRE_LT(summary["best_step"].integer(), summary["steps"].integer());
  const Json alone = Json::parse(space.reel({"test", "run", "test.npz"}).out);
  CHECK_EQ(summary["test"]["loss"].number(), doctest::Approx(alone["loss"].number()).epsilon(1e-6));
  for (const char* key : {"accuracy", "confusion_matrix"})
    CHECK_EQ(to_string(summary["test"][key]), to_string(alone[key]));
}

TEST_CASE("images are augmented as in one process") {
  const Workspace space;
  check_as_one_process(
      space, 3, "cnn.json",
      {plain_cnn, R"(data.augment=["random_crop", "random_resized_crop", "random_vertical_flip"])"});
}

#ifdef REEL_EMULATED_COMMAND
TEST_CASE("ranks on emulated GPUs end as one process on the CPU does") {
  const ArraysRun space(samples(), mlp);
  check_as_one_process(space, 3, "arrays.json", {"train.steps=7", "train.batch_size=8"},
                       REEL_EMULATED_COMMAND);
  CHECK_EQ(space.json("ranks/summary.json")["device"].string(), "cuda:0");
}
#endif

TEST_CASE("a batch norm is never left a share of one sample") {
  const ArraysRun space(samples(), R"([{"type": "batch_norm1d"}, {"type": "linear"}])");
  Job(space, 3, train_words("arrays.json", "run", {"train.steps=2", "train.batch_size=37"})).succeed();
  CHECK_EQ(space.weights("run").at("0.num_batches_tracked").item<int>(), 2);
}

TEST_CASE("a job that loses a rank, or is told to stop, ends and resumes as an unbroken one") {
  const Workspace space;
  // Dropout, batch norm, an empty share, and fp16 with a scale that keeps changing.
  const Words eventful{"precision=fp16",   "amp.growth_interval=7", "data.validation_fraction=0.3",
                       "train.epochs=150", "train.log_every=2",     "train.checkpoint_every=5"};
  Job(space, 3, train_words("cnn.json", "unbroken", eventful)).succeed();
  REQUIRE_GT(space.json("unbroken/summary.json")["amp"]["skipped_steps"].integer(), 0);

  const Words command = train_words("cnn.json", "broken", eventful);
  {
    Job job(space, 3, command);
    job.signal_after("broken", 10, 2, SIGKILL);
    CHECK_NE(job.wait().status, 0);
  }
  {
    Job job(space, 3, command);
    job.signal_after("broken", 40, 1, SIGTERM);
    const Outcome outcome = job.wait();
    CHECK(has(outcome.err, "resuming after step"));
    CHECK_EQ(occurrences(outcome.err, "interrupted and saved"), 1);
    CHECK_EQ(outcome.status, 1);
  }
  Job(space, 3, command).succeed();
  check_same_bytes(space, "broken", "unbroken");
  CHECK_EQ(Json::parse(Job(space, 2, command).succeed().out)["status"].string(), "finished");
}

TEST_CASE("only rank 0 needs the run's folder, also to resume one process's run") {
  const ArraysRun space(samples(), mlp);
  const Words settings{"train.batch_size=8", "optimizer.momentum=0.9"};
  space.run("whole", settings + Words{"train.steps=9"});
  space.run("run", settings + Words{"train.steps=4"});
  const Words longer = settings + Words{"train.steps=9"};
  Job(space, {train_words("arrays.json", "run", longer), train_words("arrays.json", "elsewhere", longer)})
      .succeed();
  check_same_weights(space.weights("run"), space.weights("whole"));
  CHECK_FALSE(exists(space / "elsewhere"));
}

TEST_CASE("ranks that differ are all told in what, before anything is written") {
  const ArraysRun space(samples(), mlp);
  data::save(labelled(randn({41, 5})), space / "other.npz");
  const std::pair<const char*, const char*> cases[] = {
      {"model.0.out_features=7",
       "the parameter 0.weight is float32 [16, 5] on rank 0, and float32 [7, 5] on rank 1"},
      {"precision=fp16", R"(precision is "fp32" on rank 0, and "fp16" on rank 1)"},
      {"data.path=other.npz", "the checksum of the samples is"}};
  for (const auto& [assignment, message] : cases) {
    const Outcome outcome =
        Job(space, {train_words("arrays.json", "run"), train_words("arrays.json", "run", {assignment})})
            .wait();
    INFO(outcome.err);
    CHECK_EQ(outcome.status, 2);
    CHECK_EQ(occurrences(outcome.err, message), 2);
    CHECK_FALSE(exists(space / "run"));
  }
}

TEST_CASE("a fault on some ranks is told once, and ends the job") {
  const ArraysRun space(samples(), mlp);
  const auto check_ends = [&](const Words& first, const Words& second, int status, const char* message) {
    const Outcome outcome = Job(space, {first, second}).wait();
    INFO(outcome.err);
    CHECK_EQ(outcome.status, status);
    CHECK(has(outcome.err, message));
    CHECK_EQ(occurrences(outcome.err, "reel: "), 1);
    CHECK_EQ(outcome.out, "");
  };
  check_ends(train_words("arrays.json", "run"), train_words("arrays.json", "run", {"data.path=missing.npz"}),
             2, "rank 1: data.path");
  const Words lbfgs = train_words("arrays.json", "run", {R"(optimizer={"type": "lbfgs"})"});
  check_ends(lbfgs, lbfgs, 2, "optimizer: lbfgs");
  const Words sweep{REEL_COMMAND, "sweep", "arrays.json", "--out", "run"};
  check_ends(sweep, sweep, 2, "a sweep runs in one process");
  CHECK_FALSE(exists(space / "run"));

  const Words diverging =
      train_words("arrays.json", "run", {"optimizer.lr=1e38", "train.steps=50", "optimizer.weight_decay=1"});
  check_ends(diverging, diverging, 1, "training diverged");
}

TEST_CASE("a plain reel train does not load MPI") {
  const ArraysRun space(samples(), mlp);
  const Outcome outcome = space.reel({"train", "arrays.json", "--out", "run"}, ".", "LD_DEBUG=files");
  CHECK_EQ(outcome.status, 0);
  CHECK(has(outcome.err, "libc.so"));
  CHECK_FALSE(has(outcome.err, "libmpi"));
  CHECK_FALSE(space.json("run/summary.json").contains("distributed"));
}
