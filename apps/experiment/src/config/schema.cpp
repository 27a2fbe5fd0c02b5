#include "reel/experiment/schema.hpp"

#include <utility>

namespace reel::experiment::schema {

using Kind = Schema::Kind;

Schema null() { return {.kind = Kind::null}; }
Schema boolean() { return {.kind = Kind::boolean}; }
Schema integer(Range range) { return {.kind = Kind::integer, .range = range}; }
Schema count(std::int64_t min) { return integer({.min = static_cast<double>(min), .max = 1e9}); }
Schema number(Range range) { return {.kind = Kind::number, .range = range}; }
Schema string() { return {.kind = Kind::string}; }
Schema word(std::vector<std::string> words) { return {.kind = Kind::word, .words = std::move(words)}; }
Schema path() { return {.kind = Kind::path}; }
Schema list(Schema item, Range length) {
  return {.kind = Kind::list, .range = length, .parts = {std::move(item)}};
}
Schema object(std::vector<Option> options) { return {.kind = Kind::object, .options = std::move(options)}; }
Schema map(Schema value) { return {.kind = Kind::map, .parts = {std::move(value)}}; }
Schema any() { return {.kind = Kind::any}; }
Schema typed(std::vector<Type> types) { return {.kind = Kind::typed, .types = std::move(types)}; }
Schema nested() { return {.kind = Kind::nested}; }
Schema any_of(std::vector<Schema> alternatives) {
  return {.kind = Kind::any_of, .parts = std::move(alternatives)};
}
Schema one_or_list(const Schema& item, Range length) { return any_of({item, list(item, length)}); }

Option required(std::string name, Schema schema) {
  return {.name = std::move(name), .schema = std::move(schema), .required = true};
}

}  // namespace reel::experiment::schema
