#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reel/core/error.hpp"
#include "reel/experiment/json.hpp"

namespace reel::experiment {

/// A mistake in a config. The message starts with its JSON path, such as "model.0.stride: ".
class ConfigError : public Error {
 public:
  ConfigError(const std::string& json_path, const std::string& message)
      : Error((json_path.empty() ? "config" : json_path) + ": " + message) {}
};

/// A config as it was written, before any check of its keys.
class Config {
 public:
  /// Paths in `values` are relative to `folder`. They are merged over the file that they name in "extends".
  explicit Config(Json values, std::filesystem::path folder = ".");
  /// Reads JSON with comments, in UTF-8 or UTF-16.
  static Config read(const std::filesystem::path& file);

  /// Takes "optimizer.lr=0.01". The value is JSON or else a bare string, and a path in it is relative to the
  /// working folder.
  void set(std::string_view assignment);
  /// The same for a value at hand. A path in it is relative to `folder`.
  void set(std::string_view json_path, Json value, const std::filesystem::path& folder = ".");

  /// The JSON, with what `set` has changed.
  const Json& values() const { return values_; }
  /// Whether the value at a JSON path came from `set`.
  bool was_set(std::string_view json_path) const;
  /// What a path at a JSON path is relative to.
  const std::filesystem::path& folder_of(std::string_view json_path) const;
  /// The absolute form of a path that was written at a JSON path.
  std::filesystem::path locate(std::string_view json_path, const std::string& written) const;

 private:
  /// Where the value at a JSON path was written, with all that it holds. A later one overrules.
  struct Origin {
    std::string json_path;
    std::filesystem::path folder;
    bool is_set = false;
  };

  Config(Json values, std::filesystem::path folder, int depth);
  static Config read(const std::filesystem::path& file, int depth);
  void merge(Json& base, const Json& over, const std::string& json_path, const std::filesystem::path& folder);

  Json values_;
  std::vector<Origin> origins_;
};

/// One checked object of a config, such as a layer, with its defaults filled in.
class Section {
 public:
  Section(Json& values, std::string json_path) : values_(&values), path_(std::move(json_path)) {}

  /// Where it stands in the config, for messages.
  const std::string& json_path() const { return path_; }
  /// null for an optional key that was left out.
  const Json& operator[](std::string_view key) const { return (*values_)[key]; }
  /// The object at a key.
  Section section(std::string_view key) const;
  /// The objects in the list at a key; none when it was left out.
  std::vector<Section> sections(std::string_view key) const;
  /// Whether it has the key.
  bool contains(std::string_view key) const { return values_->contains(key); }
  /// Its keys and values.
  const Json::Object& members() const { return values_->object(); }
  /// The key's value. When it was left out, `inferred` takes its place, also in the saved config.
  const Json& value_or(std::string_view key, Json inferred) const;
  /// Throws ConfigError for that key.
  [[noreturn]] void refuse(std::string_view key, const std::string& message) const;

 private:
  Json* values_;
  std::string path_;
};

}  // namespace reel::experiment
