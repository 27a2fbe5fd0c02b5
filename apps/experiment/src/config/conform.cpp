#include "config/conform.hpp"

#include <algorithm>
#include <cmath>

#include "config/json_path.hpp"
#include "config/near_names.hpp"
#include "config/unknown_key.hpp"
#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

bool within(double value, const Range& range) {
  return (range.excludes_min ? value > range.min : value >= range.min) &&
         (range.excludes_max ? value < range.max : value <= range.max);
}

/// 3, and also 3.0 or 1e3.
bool is_whole(const Json& value) {
  constexpr double exact_below = 0x1p53;
  if (value.kind() != Json::Kind::real) return value.kind() == Json::Kind::integer;
  return std::abs(value.number()) < exact_below && value.number() == std::trunc(value.number());
}

/// Whether the schema takes the value, without looking into lists, objects and words.
bool admits(const Schema& schema, const Json& value) {
  const Json::Kind kind = value.kind();
  switch (schema.kind) {
    case Schema::Kind::null: return kind == Json::Kind::null;
    case Schema::Kind::boolean: return kind == Json::Kind::boolean;
    case Schema::Kind::integer: return is_whole(value) && within(value.number(), schema.range);
    case Schema::Kind::number:
      return (kind == Json::Kind::integer || kind == Json::Kind::real) &&
             within(value.number(), schema.range);
    case Schema::Kind::string:
    case Schema::Kind::word: return kind == Json::Kind::string;
    case Schema::Kind::path: return kind == Json::Kind::string && !value.string().empty();
    case Schema::Kind::list:
      return kind == Json::Kind::list && within(static_cast<double>(value.list().size()), schema.range);
    case Schema::Kind::any: return true;
    case Schema::Kind::object:
    case Schema::Kind::map:
    case Schema::Kind::typed:
    case Schema::Kind::nested: return kind == Json::Kind::object;
    case Schema::Kind::any_of: break;
  }
  return std::ranges::any_of(schema.parts, [&](const Schema& part) { return admits(part, value); });
}

void check_name(const std::string& path, const char* what, const std::string& given,
                const std::vector<std::string>& valid) {
  if (std::ranges::find(valid, given) != valid.end()) return;
  throw ConfigError(path, text("unknown {} {}; {}", what, excerpt(given), suggest(given, valid)));
}

Json without_alias(const Json& name, const std::vector<Type>& types) {
  if (name.kind() != Json::Kind::string) return name;
  for (const Type& type : types) {
    if (std::ranges::count(type.aliases, name.string()) > 0) return type.name;
  }
  return name;
}

/// So that `optimizer.lr` can be given alone.
Json with_usual_type(Json given, const Json& fallback) {
  const bool are_objects = given.kind() == Json::Kind::object && fallback.kind() == Json::Kind::object;
  if (are_objects && fallback.contains("type") && !given.contains("type"))
    given.slot("type") = fallback["type"];
  return given;
}

class Conformer {
 public:
  Conformer(const Config& config, const Schema& schema) : config_(config), config_schema_(schema) {}

  Json value(const Json& given, const Schema& schema, const std::string& path) const {
    if (!admits(schema, given))
      throw ConfigError(path, text("is {}; use {}", excerpt(given), describe(schema)));
    switch (schema.kind) {
      case Schema::Kind::integer:
        return given.kind() == Json::Kind::real ? Json(std::llround(given.number())) : given;
      case Schema::Kind::word: check_name(path, "value", given.string(), schema.words); return given;
      case Schema::Kind::path: return config_.locate(path, given.string()).string();
      case Schema::Kind::list: return list(given, schema.parts[0], path);
      case Schema::Kind::object: return object(given, schema.options, path);
      case Schema::Kind::map: return map(given, schema.parts[0], path);
      case Schema::Kind::typed: return typed(given, schema.types, path);
      case Schema::Kind::nested: return typed(given, *enclosing_types_, path);
      case Schema::Kind::any_of:
        return value(given,
                     *std::ranges::find_if(schema.parts, [&](const Schema& s) { return admits(s, given); }),
                     path);
      default: return given;
    }
  }

 private:
  Json list(const Json& given, const Schema& item_schema, const std::string& path) const {
    Json::List items;
    for (const Json& item : given.list())
      items.push_back(value(item, item_schema, child_path(path, items.size())));
    return items;
  }

  Json map(const Json& given, const Schema& value_schema, const std::string& path) const {
    Json::Object members;
    for (const auto& [key, member] : given.object())
      members.push_back({key, value(member, value_schema, child_path(path, key))});
    return members;
  }

  Json object(const Json& given, const std::vector<Option>& options, const std::string& path,
              const std::vector<Type>& types = {}) const {
    for (const Json::Member& member : given.object()) {
      if (std::ranges::count(options, member.key, &Option::name) > 0) continue;
      throw ConfigError(
          child_path(path, member.key),
          explain_unknown_key(member.key, {given, path, options, types}, config_, config_schema_));
    }
    Json::Object members;
    for (const Option& option : options) {
      const std::string option_path = child_path(path, option.name);
      if (option.required && !given.contains(option.name)) {
        throw ConfigError(option_path, "is missing; give " + describe(option.schema));
      }
      const Json chosen = given.contains(option.name) ? with_usual_type(given[option.name], option.fallback)
                                                      : option.fallback;
      const bool left_out = chosen.is_null() && option.fallback.is_null() && !option.required;
      members.push_back({option.name, left_out ? Json() : value(chosen, option.schema, option_path)});
    }
    return members;
  }

  Json typed(const Json& given, const std::vector<Type>& types, const std::string& path) const {
    const Option type_option{.name = "type", .schema = schema::word(names_of(types)), .required = true};
    const std::string type_path = child_path(path, "type");
    if (!given.contains("type")) {
      for (const Json::Member& member : given.object()) {
        if (!nearest_name(member.key, {"type"})) continue;
        check_name(child_path(path, member.key), "key", member.key, {"type"});
      }
      throw ConfigError(type_path, "is missing; give " + describe(type_option.schema));
    }
    Json named = given;
    named.slot("type") = without_alias(given["type"], types);
    const std::string name = value(named["type"], type_option.schema, type_path).string();
    std::vector<Option> options = std::ranges::find(types, name, &Type::name)->options;
    options.insert(options.begin(), type_option);
    Conformer inner = *this;
    inner.enclosing_types_ = &types;
    return inner.object(named, options, path, types);
  }

  const Config& config_;
  const Schema& config_schema_;
  const std::vector<Type>* enclosing_types_ = nullptr;
};

}  // namespace

Json conform_part(const std::string& key, Json given, Schema schema) {
  return conform(Config(Json::Object{{key, std::move(given)}}),
                 schema::object({{key, std::move(schema)}}))[key];
}

Json conform(const Config& config, const Schema& schema) {
  return Conformer(config, schema).value(config.values(), schema, "");
}

}  // namespace reel::experiment
