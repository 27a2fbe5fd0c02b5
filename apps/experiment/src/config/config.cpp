#include "reel/experiment/config.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <optional>

#include "config/json_path.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t largest_config = std::size_t{4} << 20U;

template <class T>
std::optional<T> parse_whole(std::string_view digits) {
  T value{};
  const auto [stop, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  if (error != std::errc() || stop != digits.data() + digits.size()) return {};
  return value;
}

/// Shells take quotes away, so what is not JSON is a string, unless it was plainly meant as JSON.
Json parse_value(std::string_view written) {
  try {
    return Json::parse(written);
  } catch (const Error&) {
    if (written.starts_with('{') || written.starts_with('[') || written.starts_with('"')) throw;
  }
  const std::optional<double> number = parse_whole<double>(written);  // such as .5
  if (number && std::isfinite(*number)) return *number;
  return std::string(written);
}

/// "model[0].p" becomes "model.0.p".
std::string dotted(std::string_view keys) {
  std::string path(keys);
  std::erase_if(path, [](char letter) { return letter == ']' || letter == '"' || letter == '\''; });
  std::ranges::replace(path, '[', '.');
  return path;
}

Json& step_into(Json& parent, const std::string& parent_path, std::string_view key) {
  if (key.empty()) fail("the key has an empty part; write it as in model.0.out_features");
  if (parent.is_null() && parent_path == "model" && parse_whole<std::size_t>(key))
    fail("the config has no model whose layer could be changed; reel init writes the default one out");
  if (parent.is_null() || parent.kind() == Json::Kind::object) return parent.slot(key);
  if (parent.kind() != Json::Kind::list) fail("{} is {}, which has no '{}' in it", parent_path, parent, key);
  const std::optional<std::size_t> position = parse_whole<std::size_t>(key);
  if (!position || *position >= parent.list().size()) {
    fail("{} is a list of {}, counted from 0, and '{}' is no position in it", parent_path,
         parent.list().size(), key);
  }
  return parent.list()[*position];
}

}  // namespace

Config::Config(Json values, std::filesystem::path folder) : Config(std::move(values), std::move(folder), 0) {}

Config::Config(Json values, std::filesystem::path folder, int depth) {
  if (values.kind() != Json::Kind::object)
    fail(R"(a config is an object, such as {{"data": ..., "model": ...}})");
  const Json base = values["extends"];
  if (base.is_null()) {
    values_ = std::move(values);
    origins_.push_back({"", std::move(folder)});
    return;
  }
  if (base.kind() != Json::Kind::string)
    throw ConfigError("extends", "must be another config's path, in quotes");
  *this = read(folder / base.string(), depth + 1);
  Json::Object own = values.object();
  std::erase_if(own, [](const Json::Member& member) { return member.key == "extends"; });
  merge(values_, own, "", folder);
}

Config Config::read(const std::filesystem::path& file) { return read(file, 0); }

Config Config::read(const std::filesystem::path& file, int depth) {
  constexpr int longest_chain = 16;
  if (depth > longest_chain) {
    throw ConfigError("extends",
                      text("leads through more than {} files, as far as '{}'; does one extend itself?",
                           longest_chain, file.string()));
  }
  try {
    const std::string contents = data::read_text(file, largest_config);
    if (contents.find_first_not_of(" \t\r\n") == std::string::npos) fail("is empty");
    return {Json::parse(contents), absolute(file).parent_path(), depth};
  } catch (const ConfigError&) {
    throw;
  } catch (const Error& error) {
    fail("config '{}': {}", file.string(), error.what());
  }
}

void Config::merge(Json& base, const Json& over, const std::string& json_path,
                   const std::filesystem::path& folder) {
  const bool are_objects = base.kind() == Json::Kind::object && over.kind() == Json::Kind::object;
  // Another type takes other keys, and another grid is another sweep.
  if (!are_objects || json_path == "sweep" ||
      (over.contains("type") && to_string(over["type"]) != to_string(base["type"]))) {
    base = over;
    origins_.push_back({json_path, folder});
    return;
  }
  if (json_path == "train" && over.contains("steps") != over.contains("epochs"))
    base.slot(over.contains("steps") ? "epochs" : "steps") = Json();
  for (const auto& [key, value] : over.object())
    merge(base.slot(key), value, child_path(json_path, key), folder);
}

void Config::set(std::string_view assignment) {
  try {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos) fail("it needs KEY=VALUE, as in optimizer.lr=0.01");
    set(assignment.substr(0, equals), parse_value(assignment.substr(equals + 1)));
  } catch (const Error& error) {
    fail("--set {}: {}", assignment, error.what());
  }
}

void Config::set(std::string_view json_path, Json value, const std::filesystem::path& folder) {
  if (std::ranges::count(json_path, '.') >= std::ptrdiff_t{max_nesting}) fail("the key is nested too deep");
  if (json_path == "extends") fail("extends is read with the file; write it there");
  // A column's name is the user's own, so it may hold anything.
  constexpr std::string_view by_column = "data.columns.";
  const bool names_column = json_path.starts_with(by_column);
  if (!names_column && json_path.find('[') != std::string_view::npos)
    fail("keys take dots, not brackets; write {}", dotted(json_path));
  Json* target = &values_;
  std::string path;
  for (std::size_t start = 0; start <= json_path.size();) {
    const bool is_name = names_column && start == by_column.size();
    const std::string_view key =
        json_path.substr(start, is_name ? json_path.npos : json_path.find('.', start) - start);
    target = &step_into(*target, path, key);
    path = child_path(path, key);
    start += key.size() + 1;
  }
  *target = std::move(value);
  origins_.push_back({path, folder, true});
}

bool Config::was_set(std::string_view json_path) const {
  return std::ranges::any_of(origins_, [&](const Origin& origin) {
    return origin.is_set && is_within(json_path, origin.json_path);
  });
}

const std::filesystem::path& Config::folder_of(std::string_view json_path) const {
  const auto holds = [&](const Origin& origin) { return is_within(json_path, origin.json_path); };
  return std::find_if(origins_.rbegin(), origins_.rend(), holds)->folder;
}

std::filesystem::path Config::locate(std::string_view json_path, const std::string& written) const {
  const std::filesystem::path path = absolute(folder_of(json_path) / written);
  std::error_code error;
  const std::filesystem::path plain = weakly_canonical(path, error);
  // Its reader will say what is wrong with it. A pipe's link leads nowhere that could be opened.
  return error || (exists(path, error) && !exists(plain, error)) ? path : plain;
}

Section Section::section(std::string_view key) const { return {values_->slot(key), child_path(path_, key)}; }

std::vector<Section> Section::sections(std::string_view key) const {
  std::vector<Section> items;
  if ((*this)[key].is_null()) return items;
  for (Json& item : values_->slot(key).list())
    items.emplace_back(item, child_path(child_path(path_, key), items.size()));
  return items;
}

const Json& Section::value_or(std::string_view key, Json inferred) const {
  Json& value = values_->slot(key);
  if (value.is_null()) value = std::move(inferred);
  return value;
}

void Section::refuse(std::string_view key, const std::string& message) const {
  throw ConfigError(child_path(path_, key), message);
}

}  // namespace reel::experiment
