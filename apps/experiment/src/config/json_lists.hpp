#pragma once

#include <string>
#include <vector>

#include "reel/experiment/json.hpp"

// Lists to and from JSON. What was left out is an empty list.

namespace reel::experiment {

template <class Items>
Json list_of(const Items& items) {
  return Json::List(items.begin(), items.end());
}

/// Also takes one item that stands for a list of it.
inline Json::List items_of(const Json& list) {
  if (list.kind() == Json::Kind::list) return list.list();
  return list.is_null() ? Json::List() : Json::List(1, list);
}

inline std::vector<double> numbers_of(const Json& list) {
  std::vector<double> numbers;
  for (const Json& number : items_of(list)) numbers.push_back(number.number());
  return numbers;
}

inline std::vector<std::string> strings_of(const Json& list) {
  std::vector<std::string> strings;
  for (const Json& string : items_of(list)) strings.push_back(string.string());
  return strings;
}

}  // namespace reel::experiment
