#include "patterns.hpp"

#include <algorithm>

#include "config/json_path.hpp"
#include "config/wording.hpp"
#include "reel/core/fail.hpp"
#include "reel/nn/loading.hpp"

namespace reel::experiment {
namespace {

/// A long list keeps its two ends, where the stem and the head of a model are.
std::string abridged(std::vector<std::string> names) {
  constexpr std::ptrdiff_t at_each_end = 8;
  if (std::ssize(names) > 2 * at_each_end + 1) {
    names.insert(names.erase(names.begin() + at_each_end, names.end() - at_each_end), "...");
  }
  return join(names, ", ");
}

}  // namespace

Schema patterns_schema() { return schema::one_or_list(schema::string(), {}); }

std::vector<std::string> names_in(const StateDict& tensors) {
  std::vector<std::string> names;
  for (const auto& [name, tensor] : tensors) names.push_back(name);
  return names;
}

std::vector<std::string> match_names(const Json& patterns, const std::string& json_path,
                                     const std::vector<std::string>& names) {
  if (patterns.is_null()) return {};
  const bool is_list = patterns.kind() == Json::Kind::list;
  const Json::List all = is_list ? patterns.list() : Json::List{patterns};
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (std::ranges::any_of(names, [&](const auto& name) { return nn::name_matches(all[i].string(), name); }))
      continue;
    throw ConfigError(is_list ? child_path(json_path, i) : json_path,
                      text("{} matches nothing; the names are: {}", excerpt(all[i]), abridged(names)));
  }
  std::vector<std::string> matched = names;
  std::erase_if(matched, [&](const std::string& name) {
    return std::ranges::none_of(
        all, [&](const Json& pattern) { return nn::name_matches(pattern.string(), name); });
  });
  return matched;
}

}  // namespace reel::experiment
