#include "config/wording.hpp"

#include <cmath>

#include "config/near_names.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/unicode.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t longest_shown = 60;

std::string describe(const Range& range) {
  const bool has_min = std::isfinite(range.min);
  const bool has_max = std::isfinite(range.max);
  if (has_min && has_max && !range.excludes_min && !range.excludes_max) {
    return text(" from {} to {}", range.min, range.max);
  }
  std::vector<std::string> limits;
  if (has_min) limits.push_back(text(range.excludes_min ? " above {}" : " of {} or more", range.min));
  if (has_max) limits.push_back(text(range.excludes_max ? " below {}" : " up to {}", range.max));
  return join(limits, " and");
}

std::string describe_list(const Schema& list) {
  const std::string length =
      list.range.min == list.range.max ? text(" of {}", list.range.min) : describe(list.range);
  return text("a list{} (each {})", length, describe(list.parts[0]));
}

}  // namespace

std::string join(const std::vector<std::string>& parts, std::string_view between) {
  std::string joined;
  for (const std::string& part : parts) joined += text("{}{}", joined.empty() ? "" : between, part);
  return joined;
}

std::string suggest(std::string_view given, const std::vector<std::string>& valid) {
  if (valid.size() == 1) return text("the only valid name is '{}'", valid[0]);
  const std::optional<std::string> nearest = nearest_name(given, valid);
  if (!nearest) return "the valid names are: " + join(valid, ", ");
  return text("the nearest valid name is '{}' (there are: {})", *nearest, join(valid, ", "));
}

std::string describe(const Schema& schema) {
  std::vector<std::string> choices;
  switch (schema.kind) {
    case Schema::Kind::null: return "null";
    case Schema::Kind::boolean: return "true or false";
    case Schema::Kind::integer: return "an integer" + describe(schema.range);
    case Schema::Kind::number: return "a number" + describe(schema.range);
    case Schema::Kind::string: return "a string";
    case Schema::Kind::path: return "a path in double quotes";
    case Schema::Kind::list: return describe_list(schema);
    case Schema::Kind::object: return "an object with " + join(names_of(schema.options), ", ");
    case Schema::Kind::map: return text("an object (each value {})", describe(schema.parts[0]));
    case Schema::Kind::any: return "any value";
    case Schema::Kind::typed:
      return "an object whose \"type\" is one of " + join(names_of(schema.types), ", ");
    case Schema::Kind::nested: return "an object with a \"type\"";
    case Schema::Kind::word:
      for (const std::string& word : schema.words) choices.push_back(to_string(Json(word)));
      return join(choices, " or ");
    case Schema::Kind::any_of: break;
  }
  for (const Schema& alternative : schema.parts) choices.push_back(describe(alternative));
  return join(choices, ", or ");
}

std::string character_name(char32_t character) {
  return text("{} (U+{:04X})", Json(data::to_utf8({&character, 1})), static_cast<std::uint32_t>(character));
}

std::string counted(std::int64_t count, std::string_view noun) {
  return text("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr std::size_t most_shown = 50;
  std::vector<std::string> shown;
  for (std::size_t i = 0; i < names.size() && i < most_shown; ++i) shown.push_back(excerpt(names[i]));
  if (names.size() > most_shown) shown.push_back(text("and {} more", names.size() - most_shown));
  return join(shown, ", ");
}

std::string excerpt(const Json& value) {
  std::string whole = to_string(value);
  if (whole.size() <= longest_shown) return whole;
  std::size_t end = longest_shown;
  while ((whole[end] & 0xC0) == 0x80) --end;  // not within a character
  return whole.substr(0, end) + "...";
}

}  // namespace reel::experiment
