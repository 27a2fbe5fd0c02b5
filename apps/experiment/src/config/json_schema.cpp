#include <cmath>
#include <utility>

#include "config/json_lists.hpp"
#include "reel/experiment/schema.hpp"

namespace reel::experiment {
namespace {

using Object = Json::Object;
using Kind = Schema::Kind;

Json bound(double value) {
  return value == std::trunc(value) && std::abs(value) < 1e15 ? Json(std::llround(value)) : value;
}

Json with_range(Json described, const Range& range) {
  if (std::isfinite(range.min))
    described.slot(range.excludes_min ? "exclusiveMinimum" : "minimum") = bound(range.min);
  if (std::isfinite(range.max))
    described.slot(range.excludes_max ? "exclusiveMaximum" : "maximum") = bound(range.max);
  return described;
}

Json require(const std::string& key) { return Object{{"required", Json::List{key}}}; }
Json on_property(const std::string& key, Json rule) {
  return Object{{"properties", Object{{key, std::move(rule)}}}};
}
Json reference(const std::string& name) { return Object{{"$ref", "#/definitions/" + name}}; }

class SchemaWriter {
 public:
  Json write(const Schema& config) {
    Json root = Object{{"$schema", "http://json-schema.org/draft-07/schema#"}, {"title", "A config of reel"}};
    // A config that extends another may leave out any key, even a type, so only the others must have them.
    Json::List demands;
    Schema loose = config;
    for (Option& option : loose.options) {
      if (std::exchange(option.required, false)) demands.push_back(require(option.name));
      if (option.schema.kind == Kind::typed && option.fallback.is_null())
        demands.push_back(on_property(option.name, require("type")));
    }
    const Json keys = describe(loose, "");
    for (const auto& [key, value] : keys.object()) root.slot(key) = value;
    root.slot("if") = require("extends");
    root.slot("else") = Object{{"allOf", demands}};
    root.slot("definitions") = definitions_;
    return root;
  }

 private:
  /// `key` is the nearest key that holds the value, and names its types' definition.
  Json describe(const Schema& schema, const std::string& key) {
    switch (schema.kind) {
      case Kind::null: return Object{{"type", "null"}};
      case Kind::boolean: return Object{{"type", "boolean"}};
      case Kind::integer: return with_range(Object{{"type", "integer"}}, schema.range);
      case Kind::number: return with_range(Object{{"type", "number"}}, schema.range);
      case Kind::string: return Object{{"type", "string"}};
      case Kind::path: return Object{{"type", "string"}, {"minLength", 1}};
      case Kind::word: return Object{{"enum", list_of(schema.words)}};
      case Kind::list: return list(schema, key);
      case Kind::object: return object(schema.options);
      case Kind::map:
        return Object{{"type", "object"}, {"additionalProperties", describe(schema.parts[0], key)}};
      case Kind::typed: return typed(schema.types, key);
      case Kind::nested: return reference(enclosing_);
      case Kind::any: return Object();
      case Kind::any_of: break;
    }
    Json::List alternatives;
    for (const Schema& part : schema.parts) alternatives.push_back(describe(part, key));
    return Object{{"anyOf", alternatives}};
  }

  Json list(const Schema& schema, const std::string& key) {
    Json item = describe(schema.parts[0], key);
    if (schema.parts[0].kind == Kind::typed || schema.parts[0].kind == Kind::nested)
      item = Object{{"allOf", Json::List{item, require("type")}}};
    Json described = Object{{"type", "array"}, {"items", item}};
    if (std::isfinite(schema.range.min)) described.slot("minItems") = bound(schema.range.min);
    if (std::isfinite(schema.range.max)) described.slot("maxItems") = bound(schema.range.max);
    return described;
  }

  Json object(const std::vector<Option>& options) {
    Object properties;
    Json::List required;
    for (const Option& option : options) {
      Json value = describe(option.schema, option.name);
      if (option.required) {
        required.emplace_back(option.name);
      } else if (!option.fallback.is_null()) {
        value.slot("default") = option.fallback;
      } else if (option.schema.kind != Kind::any) {  // null leaves an optional key out
        value = Object{{"anyOf", Json::List{value, Object{{"type", "null"}}}}};
      }
      properties.push_back({option.name, value});
    }
    Json described = Object{{"type", "object"}, {"properties", properties}, {"additionalProperties", false}};
    if (!required.empty()) described.slot("required") = required;
    return described;
  }

  Json typed(const std::vector<Type>& types, const std::string& key) {
    if (definitions_.contains(key)) return reference(key);
    const std::string outer = std::exchange(enclosing_, key);
    Json::List all_names;
    Json::List cases;
    for (const Type& type : types) {
      Json::List names{type.name};
      names.insert(names.end(), type.aliases.begin(), type.aliases.end());
      all_names.insert(all_names.end(), names.begin(), names.end());
      Json condition = on_property("type", Object{{"enum", names}});
      condition.slot("required") = Json::List{"type"};
      std::vector<Option> options = type.options;
      options.insert(options.begin(), {"type", schema::any()});
      cases.emplace_back(Object{{"if", condition}, {"then", object(options)}});
    }
    enclosing_ = outer;
    definitions_.slot(key) = Object{
        {"type", "object"}, {"properties", Object{{"type", Object{{"enum", all_names}}}}}, {"allOf", cases}};
    return reference(key);
  }

  Json definitions_ = Object();
  std::string enclosing_;
};

}  // namespace

Json to_json_schema(const Schema& config_schema) { return SchemaWriter().write(config_schema); }

}  // namespace reel::experiment
