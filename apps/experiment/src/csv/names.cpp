#include "csv/names.hpp"

#include <utf8proc.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "reel/data/cells.hpp"

namespace reel::experiment {
namespace {

std::string fold_letters(std::string_view written) {
  std::string letters(written);
  if (std::ranges::none_of(written, [](char c) { return c & 0x80; })) {
    for (char& letter : letters) letter = letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
    return letters;
  }
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(written.data()), std::ssize(written), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                                  UTF8PROC_CASEFOLD));
  if (size >= 0) letters.assign(mapped, mapped + size);
  std::free(mapped);
  return letters;
}

}  // namespace

std::string folded(std::string_view text) {
  std::string key;
  for (const char letter : fold_letters(data::trim(text))) {
    const bool is_space = static_cast<unsigned char>(letter) <= ' ';
    if (!is_space || !key.ends_with(' ')) key += is_space ? ' ' : letter;
  }
  return key;
}

std::string extension_of(const std::filesystem::path& file) { return folded(file.extension().string()); }

std::string column_key(std::string_view name) {
  std::string spaced(name);
  std::ranges::replace_if(spaced, [](char c) { return c == '_' || c == '-'; }, ' ');
  return folded(spaced);
}

std::string category_key(std::string_view cell, char decimal) {
  constexpr double exact_below = 1e15;
  std::string key = folded(cell);
  if (key.size() > 1 && key.ends_with('.') && key[key.size() - 2] >= 'a') key.pop_back();
  const std::optional<data::WrittenNumber> number = data::parse_number(key, decimal);
  // Codes such as "1e5" and "1+" are not the numbers that they could be read as.
  const bool is_plain =
      key.find_first_not_of("0123456789.,", key.starts_with('-') ? 1 : 0) == std::string::npos;
  if (!number || !is_plain || std::abs(number->value) >= exact_below) return key;
  if (number->value == std::trunc(number->value)) return std::to_string(std::llround(number->value));
  std::erase(key, decimal == '.' ? ',' : '.');
  std::ranges::replace(key, ',', '.');
  return key;
}

NameFinder::NameFinder(const std::vector<std::string>& names, KeyOf key_of) : key_of_(key_of) {
  for (std::size_t position = 0; position < names.size(); ++position) {
    by_name_.emplace(names[position], position);
    if (const auto [entry, is_new] = by_key_.emplace(key_of(names[position]), position); !is_new)
      entry->second.reset();
  }
}

std::optional<std::size_t> NameFinder::find(const std::string& name) const {
  if (const auto exact = by_name_.find(name); exact != by_name_.end()) return exact->second;
  const auto near = by_key_.find(key_of_(name));
  return near == by_key_.end() ? std::nullopt : near->second;
}

NameFinder column_finder(const std::vector<std::string>& names) { return {names, column_key}; }

NameFinder category_finder(const std::vector<std::string>& names) {
  return {names, [](std::string_view name) { return category_key(name); }};
}

}  // namespace reel::experiment
