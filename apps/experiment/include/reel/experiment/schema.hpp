#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "reel/experiment/json.hpp"

// What a config may hold, as data: it checks configs, fills in their defaults and words the errors.

namespace reel::experiment {

/// The numbers from `min` to `max`.
struct Range {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
  bool excludes_min = false;
  bool excludes_max = false;
};

struct Option;
struct Type;

/// The values that one place in a config takes. The functions in `schema` make them.
struct Schema {
  enum class Kind : std::uint8_t {
    null,
    boolean,
    integer,
    number,
    string,
    word,
    path,
    list,
    object,
    map,
    typed,
    nested,
    any_of,
    any
  };

  Kind kind;
  Range range;                     ///< of a number, or of a list's length
  std::vector<std::string> words;  ///< to choose from
  std::vector<Schema> parts;       ///< a list's item, a map's value, or the alternatives
  std::vector<Option> options;     ///< an object's keys
  std::vector<Type> types;         ///< what an object's "type" can name
};

/// One key of an object.
struct Option {
  std::string name;
  Schema schema;
  /// The default. Where it is null the key is optional: its reader infers the value, or does without.
  Json fallback = {};
  bool required = false;
};

/// A value of "type", and the keys that go with it.
struct Type {
  std::string name;
  std::vector<Option> options = {};
  /// Other names for it. A saved config has `name`.
  std::vector<std::string> aliases = {};
};

namespace schema {

/// Python's None, as one of several alternatives.
Schema null();
/// true or false.
Schema boolean();
/// A whole number in the range.
Schema integer(Range range);
/// An integer from `min` to a billion, so that the product of two cannot overflow.
Schema count(std::int64_t min = 1);
/// Any number in the range.
Schema number(Range range = {});
/// Any text.
Schema string();
/// One of these strings.
Schema word(std::vector<std::string> words);
/// A file or folder, which is made absolute.
Schema path();
/// A list of such items, whose length is in the range.
Schema list(Schema item, Range length);
/// An object with these keys, and no others.
Schema object(std::vector<Option> options);
/// An object whose keys are the user's own.
Schema map(Schema value);
/// An object whose "type" decides its other keys.
Schema typed(std::vector<Type> types);
/// An object of any of the types of the `typed` one that holds it, as a container holds layers.
Schema nested();
/// The first alternative that takes the value's kind.
Schema any_of(std::vector<Schema> alternatives);
/// Any value at all.
Schema any();
/// One such value, or a list of them.
Schema one_or_list(const Schema& item, Range length = {.min = 1});

/// A key that must be given.
Option required(std::string name, Schema schema);

}  // namespace schema

/// A config's schema as a JSON Schema (draft 7), by which editors complete and check configs.
Json to_json_schema(const Schema& config_schema);

}  // namespace reel::experiment
