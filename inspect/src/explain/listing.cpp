#include "explain/listing.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

constexpr int longest_statement = 8;
constexpr int lines_before_in_file = 2;
constexpr int lines_around_in_script = 40;
constexpr std::size_t longest_line = 240;
constexpr std::size_t longest_quote = 120;

std::string contents_of(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return {};
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return std::move(contents).str();
}

std::vector<std::string_view> lines_of(std::string_view source) {
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  std::vector<std::string_view> lines;
  while (!source.empty()) {
    const std::size_t end = std::min(source.find_first_of("\r\n"), source.size());
    lines.push_back(source.substr(0, end));
    source.remove_prefix(std::min(end + (source.substr(end).starts_with("\r\n") ? 2 : 1), source.size()));
  }
  return lines;
}

std::string shortened(std::string words, std::size_t most) {
  if (words.size() <= most) return words;
  std::size_t end = most;
  while ((static_cast<unsigned char>(words[end]) & 0xC0U) == 0x80) --end;  // not inside a character
  return words.substr(0, end) + " ...";
}

/// The bytes of the well-formed character at the start, or 0.
std::size_t character_size(std::string_view bytes) {
  const auto byte = [&](std::size_t i) {
    return i < bytes.size() ? static_cast<unsigned char>(bytes[i]) : 0U;
  };
  const unsigned first = byte(0);
  if (first < 0x80) return 1;
  const std::size_t size = first < 0xE0 ? 2 : (first < 0xF0 ? 3 : 4);
  unsigned code = first & (0x7FU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    if ((byte(i) & 0xC0U) != 0x80) return 0;
    code = code << 6U | (byte(i) & 0x3FU);
  }
  constexpr unsigned least[] = {0, 0, 0xA0, 0x800, 0x10000};
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return first >= 0xC2 && first <= 0xF4 && code >= least[size] && code <= 0x10FFFF && !is_surrogate ? size
                                                                                                    : 0;
}

}  // namespace

Listing::Listing(const std::set<Line>& used, std::string_view script) {
  std::optional<std::string> file;
  std::string contents;
  std::vector<std::string_view> source;
  for (const Line& line : used) {
    if (line.number == 0) continue;
    const bool is_script = line.file.empty();
    if (file != line.file) {
      file = line.file;
      contents = is_script ? std::string(script) : contents_of(line.file);
      source = lines_of(contents);
    }
    const auto list = [&](int first, int last) {
      for (int number = std::max(first, 1); number <= last && number <= std::ssize(source); ++number) {
        lines_.try_emplace(
            {line.file, number},
            shortened(printable(source[number - 1].substr(0, 2 * longest_line)), longest_line));
      }
    };
    list(line.number - (is_script ? lines_around_in_script : lines_before_in_file),
         line.number + (is_script ? lines_around_in_script : lines_before_in_file));
  }
}

int Listing::length_at(const Line& line) const {
  int depth = 0;
  for (int length = 0; length < longest_statement; ++length) {
    const auto found = lines_.find({line.file, line.number + length});
    if (found == lines_.end()) return std::min(length, 1);
    const std::string& words = found->second;
    for (const char c : words.substr(0, words.find(line.file.empty() ? "#" : "//"))) {
      depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    }
    if (words.ends_with('{') || (depth <= 0 && !words.ends_with('\\'))) return length + 1;
  }
  return 1;
}

std::string Listing::quote(const Line& line) const {
  if (line.number == 0) return {};
  std::string statement;
  for (int i = 0; i < length_at(line); ++i) {
    const std::string& words = lines_.at({line.file, line.number + i});
    statement += " " + words.substr(std::min(words.find_first_not_of(' '), words.size()));
  }
  const std::string file = printable(std::filesystem::path(line.file).filename().string());
  return text("{}{}{}{}", file.empty() ? "line " : file + ":", line.number, statement.empty() ? "" : ":",
              shortened(statement, longest_quote));
}

std::string printable(std::string_view words) {
  std::string clean;
  while (!words.empty()) {
    const std::size_t size = character_size(words);
    const bool is_control = size == 1 && (words[0] < ' ' || words[0] == '\x7F');
    clean +=
        size == 0 ? "\xEF\xBF\xBD" : (is_control ? (words[0] == '\t' ? "    " : " ") : words.substr(0, size));
    words.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return clean;
}

}  // namespace reel::inspect
