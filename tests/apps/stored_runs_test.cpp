// What earlier releases have stored must always open; see stored/README.md.

#include <algorithm>

#include "arrays_run.hpp"
#include "reel/data/data_loader.hpp"
#include "reel/experiment/runner.hpp"

using namespace reel;
using namespace reel::test;

namespace {

/// A copy of one version's folder, since resuming writes.
struct Stored : Workspace {
  explicit Stored(const std::string& version) {
    copy(std::filesystem::path("tests/apps/stored") / version, *this / ".",
         std::filesystem::copy_options::recursive);
  }

  std::string output_of(const Words& arguments) const {
    const Outcome outcome = reel(arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome.out;
  }
};

Words cells_of(std::string table) {
  std::ranges::replace(table, '\n', ',');
  std::istringstream stream(table);
  Words cells;
  for (std::string cell; std::getline(stream, cell, ',');) cells.push_back(cell);
  return cells;
}

/// Another CPU may round the last digits otherwise.
void check_same_answers(const std::string& got_table, const std::string& want_table) {
  const Words got = cells_of(got_table);
  const Words want = cells_of(want_table);
  REQUIRE_EQ(got.size(), want.size());
  for (std::size_t i = 0; i < want.size(); ++i) {
    if (got[i] != want[i]) CHECK_EQ(std::stod(got[i]), doctest::Approx(std::stod(want[i])).epsilon(1e-4));
  }
}

}  // namespace

TEST_CASE("runs of format 1 give the answers that they gave") {
  const Stored space("1");
  const std::pair<std::string, std::string> cases[] = {
      {"table", "new_pets.csv"}, {"sweep", "new_pets.csv"}, {"images", "images.npy"}, {"int8", "images.npy"}};
  for (const auto& each : cases) {
    INFO(each.first);
    check_same_answers(space.output_of({"predict", each.first, each.second}),
                       space.read(each.first + ".csv"));
    CHECK(has(space.output_of({"report", each.first}), "</html>"));
  }
  CHECK_EQ(space.output_of({"generate", "text", "--prompt", "the ", "--length", "20", "--temperature", "0"}),
           space.read("text.txt"));
}

TEST_CASE("a checkpoint of format 1 resumes as it did") {
  const Stored space("1");
  space.output_of({"train", "table/config.json", "--out", "table", "--resume", "--set", "data.path=pets.csv",
                   "--set", "train.epochs=8"});
  CHECK(has(space.read("table/train.log"), "resuming after step 16"));
  const StateDict weights = data::load(space / "table/model.safetensors");
  for (const auto& [name, want] : data::load(space / "table-longer.safetensors"))
    CHECK_LT((weights.at(name) - want).abs().max().item<double>(), 1e-3);  // its products have 16 bits
}

TEST_CASE("a DataLoader's state of format 1 goes on as it did") {
  const StateDict stored = data::load("tests/apps/stored/1/loader.safetensors");
  data::DataLoader loader(arange(12), arange(12), {.batch_size = 4, .shuffle = true});
  loader.load_state_dict(stored.under("state."));
  std::vector<Tensor> rest;
  for (auto [x, y] : loader) rest.push_back(x);
  CHECK_EQUAL(cat(rest), stored.at("next"));
}
