// The runner inside another program. `make test-threads` runs these under ThreadSanitizer.

#include <thread>

#include "apps/table_run.hpp"
#include "reel/autograd/autograd.hpp"

using namespace reel;
using namespace reel::test;

TEST_CASE("the log's callback gets what train.log gets") {
  const TableRun space;
  Words messages;
  space.run("run", {}, {.on_log = [&](experiment::LogLevel level, const std::string& message) {
              CHECK(level >= experiment::LogLevel::info);
              messages.push_back(message);
            }});
  REQUIRE_GT(messages.size(), 2);
  const std::string log = space.read("run/train.log");
  std::size_t end = 0;
  for (const std::string& message : messages) {
    end = log.find(message + "\n", end);
    REQUIRE_NE(end, std::string::npos);
    end += message.size() + 1;
  }
  CHECK_EQ(end, log.size());
}

TEST_CASE("a scope's thread limit does not outlive a run or a sweep within it") {
  const TableRun space;
  const int before = get_num_threads();
  set_num_threads(3);
  {
    const ThreadLimit alone(1);
    space.run("run", {"train.epochs=1"});
    experiment::sweep(space.config({"train.epochs=1", R"(sweep={"seed": [1, 2]})"}), space / "sweep");
  }
  CHECK_EQ(get_num_threads(), 3);
  set_num_threads(before);
}

TEST_CASE("threads that each run a config, and load its model, get what one gets alone") {
  const TableRun space;
  const auto run = [&](const std::string& name) {
    const GeneratorScope own_numbers(0);
    space.run(name, {"train.epochs=3"});
    experiment::load_trained_model(space / name);
  };
  const RandomState before = default_generator().get_state();
  run("alone");
  {
    const std::jthread first(run, "first");
    const std::jthread second(run, "second");
  }
  for (const std::string name : {"first", "second"})
    CHECK((space.read(name + "/model.safetensors") == space.read("alone/model.safetensors")));
  CHECK(default_generator().get_state() == before);
}

TEST_CASE("threads share a Predictor, in float32 and in int8") {
  const TableRun space;
  space.run("floats", {"train.epochs=3"});
  experiment::quantize_run(space / "floats").save(space / "bytes");
  for (const char* run : {"floats", "bytes"}) {
    const experiment::Predictor predictor(space / run);
    const auto predict = [&](int i) {
      return predictor.predict({{"weight", 3000 * i}, {"coat", "long"}}).probabilities;
    };
    std::vector<decltype(predict(0))> together(3);
    {
      std::vector<std::jthread> threads;
      threads.reserve(together.size());
      for (int i = 0; i < 3; ++i) threads.emplace_back([&, i] { together[i] = predict(i); });
    }
    for (int i = 0; i < 3; ++i) CHECK_EQ(together[i], predict(i));
  }
}
