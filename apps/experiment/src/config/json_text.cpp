// Json to and from text. This is the only file of the runner that includes nlohmann/json.

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>
#include <set>

#include "config/json_path.hpp"
#include "reel/core/fail.hpp"
#include "reel/experiment/json.hpp"

namespace reel::experiment {
namespace {

using Foreign = nlohmann::json;

/// "line 3, column 7". Lines may end in LF, CRLF or CR.
std::string place(std::string_view source, std::size_t offset) {
  int line = 1;
  std::size_t line_start = 0;
  for (std::size_t i = 0; i < offset; ++i) {
    if (source[i] != '\n' && (source[i] != '\r' || source.substr(i, 2) == "\r\n")) continue;
    ++line;
    line_start = i + 1;
  }
  return text("line {}, column {}", line, offset - line_start + 1);
}

/// The usual slips get their remedy. The rest get the parser's words, without its own prefix.
std::string explain(std::string_view source, std::size_t offset, std::string_view reason) {
  const std::string_view rest = source.substr(offset);
  const auto says = [&](std::string_view words) { return reason.find(words) != std::string_view::npos; };
  if (says("unexpected ']'; expected '['") || says("unexpected '}'; expected string")) {
    return text("a value must come before '{}'; remove the last comma", rest.front());
  }
  if (says("after backslash") || says("followed by 4 hex digits")) {
    return "a backslash starts an escape; write a path with / or with two backslashes";
  }
  if (says("ill-formed UTF-8")) return "the text is not UTF-8; save the file as UTF-8";
  if (rest.starts_with('\'') || rest.starts_with("“") || rest.starts_with("”") || rest.starts_with("„")) {
    return "JSON needs straight double quotes (\")";
  }
  if (rest.starts_with("\u00a0")) return "this is a no-break space; type an ordinary one";
  if (rest.starts_with('#')) return "a comment starts with //";
  if (rest.starts_with("True") || rest.starts_with("False") || rest.starts_with("None")) {
    return "JSON spells these true, false and null";
  }
  if (says("invalid literal")) {
    const std::string_view word = rest.substr(0, std::min<std::size_t>(rest.find_first_of(",}]\r\n"), 20));
    return text("'{}' is not JSON; put keys and text in double quotes, and keep numbers finite", word);
  }
  const std::size_t dash = reason.find(" - ");
  reason.remove_prefix(dash != std::string_view::npos ? dash + 3 : reason.find("] ") + 2);
  return std::string(reason.substr(0, reason.find("; last read")));
}

class TreeBuilder final : public nlohmann::json_sax<Foreign> {
 public:
  explicit TreeBuilder(std::string_view source) : source_(source) {}
  Json take() { return std::move(root_); }

  bool null() override { return add({}); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(std::int64_t value) override { return add(value); }
  bool number_unsigned(std::uint64_t value) override {
    return value <= std::numeric_limits<std::int64_t>::max() ? add(value) : add(static_cast<double>(value));
  }
  bool number_float(double value, const std::string&) override { return add(value); }
  bool string(std::string& value) override { return add(value); }
  bool binary(Foreign::binary_t&) override { return false; }

  bool start_array(std::size_t) override { return open(false); }
  bool start_object(std::size_t) override { return open(true); }
  bool end_array() override { return close(std::move(open_.back().items)); }
  bool end_object() override { return close(std::move(open_.back().members)); }

  bool key(std::string& key) override {
    open_.back().members.push_back({key, {}});
    if (!open_.back().keys.insert(key).second) fail("duplicate key {}; keep one of the two", json_path());
    return true;
  }

  bool parse_error(std::size_t bytes_read, const std::string&, const Foreign::exception& error) override {
    std::size_t offset = std::min(bytes_read - 1, source_.size());
    // A bare word such as `tanh` passes for the start of `true`, so the parser stops inside it.
    const auto is_letter = [](char c) { return c >= 'a' && c <= 'z'; };
    const bool in_word = std::string_view(error.what()).find("invalid literal") != std::string_view::npos;
    while (in_word && offset > 0 && is_letter(source_[offset - 1])) --offset;
    fail("{}: {}", place(source_, offset), explain(source_, offset, error.what()));
  }

 private:
  struct Container {
    bool is_object = false;
    Json::List items = {};
    Json::Object members = {};
    std::set<std::string> keys = {};
  };

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_object) {
      open_.back().members.back().value = std::move(value);
    } else {
      open_.back().items.push_back(std::move(value));
    }
    return true;
  }

  bool open(bool is_object) {
    if (open_.size() == max_nesting) fail("values are nested more than {} deep", max_nesting);
    open_.push_back({.is_object = is_object});
    return true;
  }

  bool close(Json container) {
    open_.pop_back();
    return add(std::move(container));
  }

  std::string json_path() const {
    std::string path;
    for (const Container& level : open_) {
      path =
          level.is_object ? child_path(path, level.members.back().key) : child_path(path, level.items.size());
    }
    return path;
  }

  std::string_view source_;
  std::vector<Container> open_;
  Json root_;
};

std::string quote(const std::string& raw) {
  return Foreign(raw).dump(-1, ' ', false, Foreign::error_handler_t::replace);
}

/// A list's or an object's parts, each printed by `print(prefix, value)`, between its brackets.
template <class Print>
std::string enclose(const Json& json, const std::string& first, const std::string& between,
                    const std::string& last, const Print& print) {
  std::string parts;
  const auto append = [&](const std::string& part) { parts += (parts.empty() ? first : between) + part; };
  if (json.kind() == Json::Kind::list) {
    for (const Json& item : json.list()) append(print("", item));
    return "[" + parts + last + "]";
  }
  for (const auto& [key, value] : json.object()) append(print(quote(key) + ": ", value));
  return "{" + parts + last + "}";
}

std::string indented(const std::string& indent, const std::string& prefix, const Json& json) {
  constexpr std::size_t width = 120;
  std::string line = prefix + to_string(json);
  const bool fits = !indent.empty() && indent.size() + line.size() < width;
  if (fits || json.kind() < Json::Kind::list) return line;
  const std::string inner = indent + "  ";
  return prefix +
         enclose(json, "\n" + inner, ",\n" + inner, "\n" + indent,
                 [&](const std::string& key, const Json& value) { return indented(inner, key, value); });
}

}  // namespace

Json Json::parse(std::string_view source) {
  // The parser would take a zero byte for the end of the text.
  if (const std::size_t zero = source.find('\0'); zero != std::string_view::npos) {
    fail("{}: a zero byte; this is not text in UTF-8 or UTF-16", place(source, zero));
  }
  TreeBuilder builder(source);
  Foreign::sax_parse(source, &builder, Foreign::input_format_t::json, /*strict=*/true,
                     /*ignore_comments=*/true);
  return builder.take();
}

std::string to_string(const Json& json) {
  switch (json.kind()) {
    case Json::Kind::null: return "null";
    case Json::Kind::boolean: return json.boolean() ? "true" : "false";
    case Json::Kind::integer: return std::to_string(json.integer());
    case Json::Kind::real: return Foreign(json.number()).dump();
    case Json::Kind::string: return quote(json.string());
    case Json::Kind::list:
    case Json::Kind::object: break;
  }
  return enclose(json, "", ", ", "",
                 [](const std::string& key, const Json& value) { return key + to_string(value); });
}

std::string to_pretty_string(const Json& json) { return indented("", "", json); }

}  // namespace reel::experiment
