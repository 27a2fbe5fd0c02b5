#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

// When two spellings mean the same column or the same category.

namespace reel::experiment {

/// Without differences of letter case, Unicode form or spacing.
std::string folded(std::string_view text);

/// Folded, with its dot.
std::string extension_of(const std::filesystem::path& file);

/// Also takes '_' and '-' for a space.
std::string column_key(std::string_view name);

/// Also takes "yes." for "yes", 1.0 for 1, and any decimal mark for a point.
std::string category_key(std::string_view cell, char decimal = '.');

/// Finds a name as it is spelt, or else by its key.
class NameFinder {
 public:
  using KeyOf = std::string (*)(std::string_view);

  NameFinder(const std::vector<std::string>& names, KeyOf key_of);
  /// None also where several names have the key.
  std::optional<std::size_t> find(const std::string& name) const;

 private:
  KeyOf key_of_;
  std::unordered_map<std::string, std::size_t> by_name_;
  std::unordered_map<std::string, std::optional<std::size_t>> by_key_;
};

NameFinder column_finder(const std::vector<std::string>& names);
NameFinder category_finder(const std::vector<std::string>& names);

}  // namespace reel::experiment
