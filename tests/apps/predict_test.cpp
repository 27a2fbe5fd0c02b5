#include <thread>

#include "arrays_run.hpp"
#include "reel/data/csv.hpp"
#include "table_run.hpp"

using namespace reel;
using namespace reel::experiment;
using namespace reel::test;

namespace {

data::CsvTable predict(const Workspace& space, Words arguments) {
  arguments.insert(arguments.begin(), "predict");
  const Outcome outcome = space.reel(arguments);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
  return {outcome.out, "predictions", {.separator = ',', .header = 1}};
}

/// A run whose model hands its inputs on, so that they are its scores or its numbers.
Json score_as_given(const Tensor& outputs, const Tensor& targets, const Tensor& trained_on,
                    const std::string& loss) {
  const std::int64_t width = outputs.size(1);
  const ArraysRun space({{"x", zeros({trained_on.size(0), width})},
                         {"y", trained_on},
                         {"x_test", outputs},
                         {"y_test", targets}},
                        R"([{"type": "linear", "bias": false}])");
  return space.run(
      "run", {space.start_from({{"0.weight", eye(width)}}), "optimizer.lr=0", "loss.type=" + loss})["test"];
}

double at(const Json& metrics, const char* name) { return metrics[name].number(); }

}  // namespace

TEST_CASE("the metrics of classes, beside their baselines") {
  const Tensor chances =
      tensor({{0.8, 0.1, 0.1}, {0.3, 0.6, 0.1}, {0.3, 0.6, 0.1}, {0.1, 0.8, 0.1}, {0.5, 0.1, 0.4}});
  const Json metrics =
      score_as_given(chances.log(), tensor({0, 0, 1, 1, 2}), tensor({0, 1, 2, 2}), "cross_entropy");
  CHECK_EQ(to_string(metrics["confusion_matrix"]), "[[1, 1, 0], [0, 2, 0], [1, 0, 0]]");
  CHECK_EQ(at(metrics, "accuracy"), doctest::Approx(0.6));
  CHECK_EQ(at(metrics, "balanced_accuracy"), doctest::Approx(0.5));
  CHECK_EQ(at(metrics, "f1"), doctest::Approx((0.5 + 0.8) / 3));
  CHECK_EQ(at(metrics["per_class"]["1"], "precision"), doctest::Approx(2.0 / 3));
  CHECK_EQ(at(metrics["per_class"]["0"], "recall"), doctest::Approx(0.5));
  CHECK_EQ(at(metrics, "auc"), doctest::Approx((4.5 / 6 + 5.5 / 6 + 1) / 3));  // a tie counts half
  CHECK_EQ(at(metrics, "baseline"), doctest::Approx(0.2));
  CHECK_EQ(at(metrics["baselines"], "auc"), doctest::Approx(0.5));
  CHECK_EQ(at(metrics["baselines"], "balanced_accuracy"), doctest::Approx(1.0 / 3));
}

TEST_CASE("the metrics of numbers, and of yes-or-nos") {
  const Json numbers =
      score_as_given(tensor({{1.0}, {2.0}, {7.0}}), tensor({2.0, 2.0, 5.0}), tensor({0.0, 2.0}), "mse");
  CHECK_EQ(at(numbers, "rmse"), doctest::Approx(std::sqrt(5.0 / 3)));
  CHECK_EQ(at(numbers, "mae"), doctest::Approx(1));
  CHECK_EQ(at(numbers, "r2"), doctest::Approx(1 - 5.0 / 6));
  CHECK_EQ(at(numbers["baselines"], "mae"), doctest::Approx(2));
  const Tensor truth = tensor({{1.0, 0.0}, {0.0, 0.0}, {1.0, 1.0}});
  const Json labels =
      score_as_given(tensor({{2.0, 1.0}, {-1.0, -1.0}, {-2.0, 3.0}}), truth, truth, "bce_with_logits");
  CHECK_EQ(at(labels, "accuracy"), doctest::Approx(4.0 / 6));
  CHECK_EQ(at(labels["per_target"]["0"], "recall"), doctest::Approx(0.5));
  CHECK_EQ(at(labels["per_target"]["1"], "precision"), doctest::Approx(0.5));
  CHECK_EQ(at(labels, "auc"), doctest::Approx(0.75));
}

TEST_CASE("a moved run alone predicts and tests, for columns in any order and form") {
  const TableRun space;
  const Json summary = space.run("first", {"data.test_path=" + (space / "table.csv").string()});
  rename(space / "first", space / "moved");
  rename(space / "table.csv", space / "again.csv");
  space.write("new.csv", "COAT;note;Weight\nlong;=1+1;1.100,5\ncurly;-2;9.300\n;\"a;b\";NA\n");

  const data::CsvTable table = predict(space, {"moved", "new.csv", "--keep", "note"});
  CHECK_EQ(table.names(),
           Words{"note", "prediction", "probability_cat", "probability_dog", "probability_pony"});
  REQUIRE_EQ(table.size(), 3);
  CHECK_EQ(Words{table.row(0)[0], table.row(1)[0], table.row(2)[0]}, Words{"'=1+1", "-2", "a;b"});
  CHECK_EQ(Words{table.row(0)[1], table.row(1)[1]}, Words{"cat", "pony"});
  CHECK(has(space.reel({"predict", "moved", "new.csv"}).err,
            R"("coat" has a category unseen in training in 1 row)"));

  const Predictor predictor(space / "moved");
  const Prediction pony = predictor.predict({{"Weight", 9300}, {"coat", "curly"}, {"other", "x"}});
  CHECK_EQ(pony.label, "pony");
  CHECK_EQ(pony.unseen, Words{"coat"});
  CHECK_EQ(pony.probabilities[1], doctest::Approx(std::stod(table.row(1)[3])));
  CHECK_EQ(predictor.predict({{"weight", NAN}, {"coat", ""}}).probabilities[0],
           doctest::Approx(std::stod(table.row(2)[2])));
  CHECK_REFUSED(predictor.predict({{"weight", "heavy"}, {"coat", ""}}), "heavy", "number");
  CHECK_REFUSED(predictor.predict({{"weight", 1}}), "no \"coat\"");
  CHECK_REFUSED(predictor.predict_batch(zeros({1, 3})), "table");
  Prediction elsewhere;
  std::thread other([&] { elsewhere = predictor.predict({{"weight", "9300"}, {"coat", "curly"}}); });
  other.join();
  CHECK_EQ(elsewhere.probabilities, pony.probabilities);

  CHECK_EQ(to_string(Json::parse(space.reel({"test", "moved"}).out)["per_class"]),
           to_string(summary["test"]["per_class"]));
  space.write("more.csv", space.read("again.csv") + "u,1,long,\nv,1,long,yak\n");
  const Json tested = Json::parse(space.reel({"test", "moved", "more.csv"}).out);
  for (const char* key : {"loss", "auc", "confusion_matrix", "baselines"})
    CHECK_EQ(to_string(tested[key]), to_string(summary["test"][key]));
  CHECK_EQ(column({tested}, "samples") + column({tested}, "rows_without_target") +
               column({tested}, "rows_of_unseen_class"),
           "[60][1][1]");
}

TEST_CASE("numbers come back in their original units") {
  const TableRun space(table_of("x,y,z", 50,
                                [](int i) {
                                  return cells({std::to_string(i % 25), std::to_string(1e6 + 1000 * (i % 25)),
                                                std::to_string(-(i % 25))});
                                }),
                       R"(["y", "z"])");
  const Json summary = space.run("run", {R"(model={"type": "linear"})", "train.epochs=200"});
  CHECK_LT(at(summary["validation"]["per_target"]["y"], "rmse"), 200);
  CHECK_GT(at(summary["validation"], "baseline"), 1000);
  space.write("new.csv", "x\n10\n");
  const data::CsvTable table = predict(space, {"run", "new.csv"});
  CHECK_EQ(table.names(), Words{"prediction_y", "prediction_z"});
  CHECK_EQ(std::stod(table.row(0)[0]), doctest::Approx(1'010'000).epsilon(2e-4));
  CHECK_EQ(std::stod(table.row(0)[1]), doctest::Approx(-10).epsilon(2e-2));
}

TEST_CASE("predict takes a threshold, a layer and a file to write") {
  const TableRun space(pets(), R"("coat")");
  space.run("softmax");
  space.run("sigmoid", {"loss.type=bce_with_logits"});
  for (const char* run : {"softmax", "sigmoid"}) {
    const data::CsvTable table = predict(space, {run, "table.csv", "--threshold", "0.2"});
    CHECK_EQ(table.names(), Words{"prediction", "probability_long", "probability_short"});
    for (std::int64_t row = 0; row < table.size(); ++row)
      CHECK_EQ(table.row(row)[0], std::stod(table.row(row)[2]) >= 0.2 ? "short" : "long");
  }
  REQUIRE_EQ(space.reel({"predict", "softmax", "table.csv", "--layer", "1", "--out", "hidden.npy"}).status,
             0);
  REQUIRE_EQ(space.reel({"predict", "softmax", "table.csv", "--out", "chances.npy"}).status, 0);
  const StateDict weights = data::load(space / "softmax/model.safetensors");
  CHECK_CLOSE(
      linear(data::load_npy(space / "hidden.npy"), weights.at("2.weight"), weights.at("2.bias")).softmax(1),
      data::load_npy(space / "chances.npy"));

  for (const Words& more : std::vector<Words>{{"--layer", "9"},
                                              {"--threshold", "2"},
                                              {"--keep", "age"},
                                              {"--out", "table.csv"},
                                              {"--out", "a.txt"},
                                              {"--set", "seed=1"}}) {
    const Outcome outcome = space.reel({"predict", "softmax", "table.csv", more[0], more[1]});
    CHECK_MESSAGE(outcome.status == 2, more[0], outcome.err);
  }
  CHECK_EQ(space.read("table.csv"), pets());
}

TEST_CASE("runs on arrays and IDX files are tested and predict, with their normalising and lengths") {
  const Tensor x = randn({12, 5, 2}) * 3 + 10;
  const Tensor lengths = arange(12) % 5 + 1;
  const Tensor y = arange(12) % 3;
  const ArraysRun space(
      {{"x", x}, {"y", y}, {"lengths", lengths}, {"x_test", x}, {"y_test", y}, {"lengths_test", lengths}},
      R"([{"type": "gru", "hidden_size": 4}, {"type": "last_step"}, {"type": "linear"}])");
  const Json summary = space.run("run", {"data.normalize=true"});
  CHECK_EQ(at(experiment::test(space / "run", space / "arrays.npz").metrics, "loss"),
           doctest::Approx(at(summary["test"], "loss")));
  const Predictor predictor(space / "run");
  const Tensor chances = predictor.predict_batch(x, lengths).probabilities;
  CHECK_EQ(nll_loss(chances.log(), y).item<double>(), doctest::Approx(at(summary["test"], "loss")));
  CHECK_CLOSE(predictor.predict_batch(x.narrow(0, 1, 1).narrow(1, 0, 2)).probabilities.to(float32),
              chances.narrow(0, 1, 1).to(float32));
  CHECK_EQ(predict(space, {"run", "arrays.npz"}).size(), 12);
  CHECK_REFUSED(predictor.predict_batch(zeros({1, 5, 3})), "[1, 5, 3]", "[5, 2]");

  const Json trained = Json::parse(space.train("cnn").out);
  CHECK_EQ(at(Json::parse(space.reel({"test", "cnn", "images"}).out), "loss"),
           doctest::Approx(at(trained["test"], "loss")));
  CHECK_EQ(predict(space, {"cnn", "images/t10k-images-idx3-ubyte.gz"}).size(), 20);
}
