#include "data/common_options.hpp"

#include "images/augment.hpp"

namespace reel::experiment {
namespace {

/// One number for all channels, or one for each.
Option per_channel(const char* name, const Range& range) {
  return schema::required(name, schema::one_or_list(schema::number(range)));
}

}  // namespace

std::vector<Option> common_data_options() {
  const Schema statistics =
      schema::object({per_channel("mean", {}), per_channel("std", {.min = 0, .excludes_min = true})});
  return {{"validation_fraction", schema::number({.min = 0, .max = 1, .excludes_max = true})},
          {"normalize", schema::any_of({schema::boolean(), statistics}), false},
          augment_option(),
          {"target", schema::word({"input"})},
          {"seed", schema::integer({.min = 0}), 0}};
}

bool rebuilds_input(const Section& options) {
  return options["target"].kind() == Json::Kind::string && options["target"].string() == "input";
}

bool normalizes(const Section& options) {
  return options["normalize"].kind() == Json::Kind::object || options["normalize"].boolean();
}

}  // namespace reel::experiment
