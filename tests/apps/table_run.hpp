#pragma once

#include <functional>

#include "reel/experiment/runner.hpp"
#include "support/errors.hpp"
#include "support/tensors.hpp"
#include "workspace.hpp"

namespace reel::test {

/// `names`, and then `line(0)`, `line(1)`, ...
inline std::string table_of(const std::string& names, int rows, const std::function<std::string(int)>& line) {
  std::string text = names + "\n";
  for (int row = 0; row < rows; ++row) text += line(row) + "\n";
  return text;
}

inline std::string cells(const Words& values) {
  std::string line;
  for (const std::string& value : values) line += value + ",";
  return line.substr(0, line.size() - 1);
}

/// 60 pets, whose kind follows from their weight. One weight in ten is missing.
inline std::string pets() {
  return table_of("tag,weight,coat,kind", 60, [](int i) {
    const int kind = i % 6 / 2;
    const std::string weight = i % 10 == 9 ? "NA" : std::to_string(1000 * (1 + 4 * kind) + 7 * i) + ".5";
    return cells(
        {"t" + std::to_string(i), weight, i % 4 == 0 ? "short" : "long", Words{"cat", "dog", "pony"}[kind]});
  });
}

/// A config, table.json, on a table that is run within the test's own process.
class TableRun : public Workspace {
 public:
  explicit TableRun(const std::string& table = pets(), const std::string& target = R"("kind")") {
    write("table.csv", table);
    write("table.json", R"({"data": {"type": "csv", "path": "table.csv", "target": )" + target + R"(},
      "model": [{"type": "linear", "out_features": 8}, {"type": "tanh"}, {"type": "linear"}],
      "optimizer": {"lr": 0.05}, "train": {"epochs": 20}})");
  }

  experiment::Config config(const Words& assignments = {}) const {
    auto config = experiment::Config::read(*this / "table.json");
    for (const std::string& assignment : assignments) config.set(assignment);
    return config;
  }
  experiment::Experiment prepare(const Words& assignments = {}) const {
    return experiment::prepare(config(assignments));
  }

  /// Returns the summary.
  Json run(const std::string& name, const Words& assignments = {},
           const experiment::TrainOptions& options = {}) const {
    experiment::Experiment prepared = prepare(assignments);
    return experiment::train(prepared, experiment::RunFolder::resume(*this / name), options);
  }
};

inline std::string lines(const Words& all) {
  std::string text;
  for (const std::string& line : all) text += line + "\n";
  return text;
}

}  // namespace reel::test
