#include "config/differences.hpp"

#include <algorithm>
#include <set>

#include "config/json_path.hpp"

namespace reel::experiment {
namespace {

bool are_equal(const Json& a, const Json& b) {
  if (a.kind() == Json::Kind::list && b.kind() == Json::Kind::list)
    return std::ranges::equal(a.list(), b.list(), are_equal);
  if (a.kind() == Json::Kind::real && b.kind() == Json::Kind::integer) return a.number() == b.number();
  if (a.kind() == Json::Kind::integer && b.kind() == Json::Kind::real) return a.number() == b.number();
  return to_string(a) == to_string(b);
}

void compare(const Json::List& values, const std::string& path, std::vector<Difference>& found) {
  const Json& first = values.front();
  const auto compare_parts = [&](const std::string& key, const auto& part_of) {
    Json::List parts;
    for (const Json& value : values) parts.push_back(part_of(value));
    compare(parts, child_path(path, key), found);
  };
  const auto is_like_object = [&](const Json& value) {
    return value.kind() == Json::Kind::object && are_equal(value["type"], first["type"]);
  };
  const auto is_like_layers = [&](const Json& value) {
    return value.kind() == Json::Kind::list && value.list().size() == first.list().size() &&
           !value.list().empty() && value.list()[0].kind() == Json::Kind::object;
  };
  if (std::ranges::all_of(values, is_like_object)) {
    std::set<std::string> seen;
    for (const Json& value : values) {
      for (const Json::Member& member : value.object()) {
        if (seen.insert(member.key).second)
          compare_parts(member.key, [&](const Json& of) { return of[member.key]; });
      }
    }
  } else if (std::ranges::all_of(values, is_like_layers)) {
    for (std::size_t i = 0; i < first.list().size(); ++i)
      compare_parts(std::to_string(i), [&](const Json& of) { return of.list()[i]; });
  } else if (!std::ranges::all_of(values, [&](const Json& value) { return are_equal(value, first); })) {
    found.push_back({path, values});
  }
}

}  // namespace

std::vector<Difference> differences(const Json::List& configs) {
  std::vector<Difference> found;
  if (!configs.empty()) compare(configs, "", found);
  return found;
}

}  // namespace reel::experiment
