#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "reel/experiment/config.hpp"

// A JSON path is keys and positions joined by dots, as `--set` takes them: "model.0.stride".

namespace reel::experiment {

/// Keeps recursion over a Json within any stack.
inline constexpr std::size_t max_nesting = 64;

inline std::string child_path(const std::string& parent, std::string_view key) {
  return (parent.empty() ? "" : parent + ".") + std::string(key);
}

inline std::string child_path(const std::string& parent, std::size_t position) {
  return child_path(parent, std::to_string(position));
}

/// Whether it is `outer` itself, or a place that `outer` holds.
inline bool is_within(std::string_view json_path, std::string_view outer) {
  return outer.empty() ||
         (json_path.starts_with(outer) && (json_path == outer || json_path[outer.size()] == '.'));
}

/// Runs `action`. An Error from the library, which knows no JSON paths, is given this one.
template <class Action>
auto blame(const std::string& json_path, const Action& action) {
  try {
    return action();
  } catch (const ConfigError&) {
    throw;
  } catch (const Error& error) {
    throw ConfigError(json_path, error.what());
  }
}

}  // namespace reel::experiment
