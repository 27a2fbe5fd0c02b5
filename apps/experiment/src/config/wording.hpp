#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "reel/experiment/schema.hpp"

// The phrases that messages about a config are made of.

namespace reel::experiment {

std::string join(const std::vector<std::string>& parts, std::string_view between);

/// "the nearest valid name is 'relu' (there are: linear, relu)", or only the list when none is near.
std::string suggest(std::string_view given, const std::vector<std::string>& valid);

/// "an integer from 1 to 8"
std::string describe(const Schema& schema);

/// The value as JSON, cut short if it is long.
std::string excerpt(const Json& value);

/// "\"é\" (U+00E9)"
std::string character_name(char32_t character);

/// "1 row", "2 rows"
std::string counted(std::int64_t count, std::string_view noun);

/// The names in quotes; of a long list, the first.
std::string list_names(const std::vector<std::string>& names);

template <class Named>
std::vector<std::string> names_of(const std::vector<Named>& things) {
  std::vector<std::string> names;
  names.reserve(things.size());
  for (const Named& thing : things) names.push_back(thing.name);
  return names;
}

}  // namespace reel::experiment
