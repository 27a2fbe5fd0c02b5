#include <cmath>

#include "table_run.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace reel::test;

namespace {

const std::string grid = R"(sweep={"optimizer.lr": [0.0001, 1e38, 0.05], "seed": [0, 1]})";

double loss_of(const Workspace& space, const std::string& run) {
  return space.json(run + "/summary.json")["validation"]["loss"].number();
}

}  // namespace

TEST_CASE("a sweep ranks its points by their mean over seeds, past one that fails") {
  const TableRun space;
  const Outcome outcome = space.reel({"sweep", "table.json", "--out", "sweep", "--set", grid});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  CHECK(outcome.out.starts_with("rank  optimizer.lr  loss"));
  const Json::List ranking = space.json("sweep/sweep.json")["ranking"].list();
  CHECK_EQ(column(ranking, "values"),
           R"([{"optimizer.lr": 0.05}, {"optimizer.lr": 0.0001}, {"optimizer.lr": 1e+38}])");
  CHECK_EQ(column(ranking, "failed"), "[0, 0, 2]");
  const double first = loss_of(space, "sweep/run-005");
  const double second = loss_of(space, "sweep/run-006");
  CHECK_EQ(ranking[0]["validation"]["loss"]["mean"].number(), doctest::Approx((first + second) / 2));
  CHECK_EQ(ranking[0]["validation"]["loss"]["std"].number(),
           doctest::Approx(std::abs(first - second) / std::sqrt(2)));
  CHECK_EQ(RunFolder::open(space / "sweep").path().filename(), first < second ? "run-005" : "run-006");
  CHECK(space.read("sweep/sweep.csv").starts_with("rank,optimizer.lr,loss_mean,loss_std,accuracy_mean"));
  CHECK(has(space.read("sweep/report.html"), "diverged"));

  space.run("alone", {"seed=1"});
  CHECK((space.read("alone/model.safetensors") == space.read("sweep/run-006/model.safetensors")));
  CHECK_EQ(space.reel({"sweep", "table.json", "--out", "sweep", "--set", grid}).status, 2);
  CHECK_EQ(space
               .reel({"sweep", "table.json", "--out", "sweep", "--set", grid, "--resume", "--set",
                      "model.1.type=relu"})
               .status,
           2);
  CHECK_EQ(space.reel({"train", "table.json", "--out", "sweep", "--resume"}).status, 2);
}

TEST_CASE("a sweep resumes, also with a larger grid, and trains nothing twice") {
  const TableRun space;
  std::int64_t steps = 0;
  SweepOptions options{
      .resume = true,
      .train = {.on_step = [&](std::int64_t) { ++steps; }, .should_interrupt = [&] { return steps == 50; }}};
  const Config config = space.config({R"(sweep={"seed": [1, 2]})"});
  CHECK_EQ(column(sweep(config, space / "sweep", options)["runs"].list(), "status"),
           R"(["finished", "waiting"])");
  options.train.should_interrupt = nullptr;
  const Json result =
      sweep(space.config({R"(sweep=[{"seed": [0, 1]}, {"seed": [1, 2]}])"}), space / "sweep", options);
  CHECK_EQ(column(result["runs"].list(), "run"), R"(["run-003", "run-001", "run-002"])");
  CHECK_EQ(steps, 3 * 40);
  space.write("table.csv", pets() + "x,5,long,cat\n");
  CHECK_REFUSED(sweep(config, space / "sweep", options), "not those that it began with");
}

TEST_CASE("a sweep that no point can run is refused before it makes a folder") {
  const TableRun space;
  const auto run = [&](const Words& assignments) {
    return sweep(space.config(assignments), space / "sweep");
  };
  CHECK_REFUSED(run({}), "sweep: is missing");
  CHECK_REFUSED(run({R"(sweep={"optimizer.rl": [1, 2]})"}), "optimizer.rl", "lr");
  CHECK_REFUSED(run({R"(sweep={"seed": 3})"}), "sweep.seed", "a list");
  CHECK_REFUSED(run({grid, "data.target=size"}), "data.target");
  CHECK_REFUSED(run({grid, "data.validation_fraction=0"}), "validation split");
  CHECK_FALSE(exists(space / "sweep"));
  CHECK_EQ(run({R"(sweep={"data.split.fold": [0, 1, 2]})", "data.split.folds=3"})["ranking"]
               .list()
               .at(0)["runs"]
               .integer(),
           3);
}

TEST_CASE("reports show a run, and how runs differ, and users' text stays text") {
  const TableRun space(
      table_of("<i>x</i>,\"<script>y\"", 40,
               [](int i) { return cells({std::to_string(i % 7), i % 3 == 0 ? "<img src=x>" : "a&b"}); }),
      R"("<script>y")");
  space.run("a", {"precision=fp16", "data.validation_fraction=0.5"});
  space.run("b", {"optimizer.lr=0.01", "data.validation_fraction=0.5"});
  const std::string page = space.read("a/report.html");
  for (const char* part : {"learning rate", "loss scale", "Confusion matrix", "Worst mistakes",
                           "&lt;img src=x&gt;", "a&amp;b", "&lt;i&gt;x"})
    CHECK_MESSAGE(has(page, part), std::string(part));
  for (const char* markup : {"<script", "<img src=x", "<i>", "http"})
    CHECK_FALSE(has(page.substr(page.find("<title>")), markup));
  CHECK_EQ(space.reel({"report", "a"}).out, page);

  const std::string both = space.reel({"report", "a", "b"}).out;
  CHECK(has(both, "<td>optimizer.lr</td><td>0.05</td><td>0.01</td>"));
  CHECK_FALSE(has(both, "<td>train.epochs</td>"));
  CHECK_EQ(space.reel({"report", "a", "images"}).status, 2);
}
