#include "config/unknown_key.hpp"

#include <algorithm>

#include "config/json_path.hpp"
#include "config/near_names.hpp"
#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// A key that some config can have. In its path, N stands for any position in a list.
struct KnownKey {
  std::string name;
  std::string path;
};

void collect_keys(const Schema& schema, const std::string& path, std::vector<KnownKey>& keys) {
  const auto add = [&](const std::vector<Option>& options) {
    for (const Option& option : options) {
      const std::string option_path = child_path(path, option.name);
      if (std::ranges::count(keys, option_path, &KnownKey::path) == 0)
        keys.push_back({option.name, option_path});
      collect_keys(option.schema, option_path, keys);
    }
  };
  add(schema.options);
  for (const Type& type : schema.types) add(type.options);
  // Where one object may stand for a list of them, the list is the usual form.
  const bool has_list = std::ranges::count(schema.parts, Schema::Kind::list, &Schema::kind) > 0;
  for (const Schema& part : schema.parts) {
    if (has_list && part.kind == Schema::Kind::typed) continue;
    collect_keys(part, schema.kind == Schema::Kind::list ? child_path(path, "N") : path, keys);
  }
}

/// The key's own spelling in another section counts for more than a near name in this one.
std::string point_the_way(const std::string& key, const std::vector<std::string>& valid,
                          const Schema& config_schema) {
  std::vector<KnownKey> known;
  collect_keys(config_schema, "", known);
  const std::optional<std::string> anywhere = nearest_name(key, names_of(known));
  if (!anywhere || (*anywhere != key && nearest_name(key, valid))) return suggest(key, valid);
  std::vector<std::string> paths;
  for (const KnownKey& other : known) {
    const bool is_in_group =
        other.path.starts_with("optimizer.groups.N.");  // mostly the optimizer's own again
    if (other.name == *anywhere && (!is_in_group || paths.empty())) paths.push_back(other.path);
  }
  return text("did you mean {}? The valid names here are: {}", join(paths, " or "), join(valid, ", "));
}

bool has_option(const std::vector<Option>& options, const std::string& key) {
  return std::ranges::count(options, key, &Option::name) > 0;
}

/// The --set that keeps only what the object's type takes.
std::string replacement(const ObjectInConfig& object) {
  Json::Object kept;
  for (const Json::Member& member : object.given.object()) {
    if (has_option(object.options, member.key)) kept.push_back(member);
  }
  return text("--set '{}={}'", object.path, Json(kept));
}

}  // namespace

std::string explain_unknown_key(const std::string& key, const ObjectInConfig& object, const Config& config,
                                const Schema& config_schema) {
  const std::vector<std::string> valid = names_of(object.options);
  std::string fault = "unknown key " + excerpt(key);
  if (!object.types.empty()) fault += text(" for the type {}", object.given["type"]);

  std::vector<std::string> owners;
  for (const Type& type : object.types) {
    if (has_option(type.options, key)) owners.push_back(type.name);
  }
  if (owners.empty()) return text("{}; {}", fault, point_the_way(key, valid, config_schema));

  fault += "; it belongs to " + join(owners, " or ");
  if (config.was_set(child_path(object.path, "type")) && !config.was_set(object.path)) {
    return text("{}. Setting a type keeps the other keys, so replace the whole object: {}", fault,
                replacement(object));
  }
  return text("{}. The valid names here are: {}", fault, join(valid, ", "));
}

}  // namespace reel::experiment
