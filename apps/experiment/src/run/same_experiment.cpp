#include "run/same_experiment.hpp"

#include <algorithm>
#include <array>

#include "config/json_path.hpp"
#include "reel/core/fail.hpp"
#include "reel/distributed/agreement.hpp"
#include "reel/distributed/process_group.hpp"
#include "run/checkpoint.hpp"

namespace reel::experiment {
namespace {

/// Those that may differ from host to host, and those that only rank 0 goes by.
constexpr std::array own_keys{"device",        "threads",   "data.path",       "data.test_path",
                              "data.cache_mb", "init_from", "train.log_every", "train.checkpoint_every"};

void add_facts(const Json& value, const std::string& path, std::vector<distributed::Fact>& facts) {
  if (std::ranges::any_of(own_keys, [&](const char* key) { return path == key; })) return;
  if (value.kind() == Json::Kind::object) {
    for (const auto& [key, member] : value.object()) add_facts(member, child_path(path, key), facts);
  } else if (value.kind() == Json::Kind::list) {
    for (std::size_t i = 0; i < value.list().size(); ++i)
      add_facts(value.list()[i], child_path(path, i), facts);
  } else {
    facts.push_back({path, to_string(value)});
  }
}

}  // namespace

void check_same_experiment(const Experiment& experiment) {
  std::vector<distributed::Fact> facts;
  add_facts(experiment.config, "", facts);
  // By name, whatever the files' order, and precision first, since the keys of amp come and go with it.
  std::ranges::sort(facts, {}, [](const distributed::Fact& fact) {
    return std::pair(fact.name != "precision", fact.name);
  });
  facts.push_back({"the number of training samples", text("{}", experiment.data.train.size())});
  facts.push_back(
      {"the number of test samples", text("{}", experiment.data.test ? experiment.data.test->size() : 0)});
  facts.push_back(
      {"the checksum of the samples", text("{:08x}", checksum_of(experiment.data, /*with_test=*/true))});
  distributed::meet("train", facts);

  if (distributed::get_rank() == 0 && experiment.optimizer->needs_closure()) {
    throw ConfigError("optimizer",
                      text("{} decides within a step how many gradients to take, and the ranks would "
                           "have to decide alike; use another optimizer, or train without mpirun",
                           experiment.config["optimizer"]["type"].string()));
  }
}

}  // namespace reel::experiment
