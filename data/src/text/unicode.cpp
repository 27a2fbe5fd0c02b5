#include "reel/data/unicode.hpp"

#include <bit>
#include <cstdint>
#include <cstring>

namespace reel::data {
namespace {

/// The bytes that follow the first in UTF-8.
std::size_t tail_size(char32_t code) { return code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3; }

char32_t first_character(std::string_view bytes) {
  const auto lead = static_cast<unsigned char>(bytes[0]);
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size == 0) return lead;
  if (size == 1 || size > 4 || size > bytes.size()) return bad_byte;
  char32_t code = lead & (0x7FU >> size);
  for (const char byte : bytes.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return bad_byte;
    code = code << 6U | (byte & 0x3F);
  }
  const bool is_surrogate = code >= 0xD800 && code < 0xE000;
  return tail_size(code) == size - 1 && code <= 0x10FFFF && !is_surrogate ? code : bad_byte;
}

}  // namespace

char32_t take_character(std::string_view& bytes) {
  const char32_t code = first_character(bytes);
  bytes.remove_prefix(code == bad_byte ? 1 : 1 + tail_size(code));
  return code;
}

void skip_ascii(std::string_view& bytes) {
  std::string_view rest = bytes;
  for (std::uint64_t words[4]; rest.size() >= sizeof words; rest.remove_prefix(sizeof words)) {
    std::memcpy(words, rest.data(), sizeof words);
    if (((words[0] | words[1] | words[2] | words[3]) & 0x8080808080808080) != 0) break;
  }
  while (!rest.empty() && (rest[0] & 0x80) == 0) rest.remove_prefix(1);
  bytes = rest;
}

void append_utf8(std::string& bytes, char32_t character) {
  constexpr char32_t lead[] = {0x00, 0xC0, 0xE0, 0xF0};
  std::size_t tail = tail_size(character);
  bytes += static_cast<char>(lead[tail] | character >> (6 * tail));
  while (tail-- > 0) bytes += static_cast<char>(0x80 | (character >> (6 * tail) & 0x3F));
}

std::u32string from_utf8(std::string_view bytes) {
  std::u32string characters;
  characters.reserve(bytes.size());
  while (!bytes.empty()) characters += take_character(bytes);
  return characters;
}

std::string to_utf8(std::u32string_view characters) {
  std::string bytes;
  for (const char32_t character : characters) append_utf8(bytes, character);
  return bytes;
}

char32_t from_windows_1252(char byte) {
  // Elsewhere it is Latin-1, whose bytes are their own code points.
  constexpr std::u32string_view from_0x80 = U"€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8DŽ\x8F\x90‘’“”•–—˜™š›œ\x9DžŸ";
  static_assert(from_0x80.size() == 0x20);
  const char32_t code = static_cast<unsigned char>(byte);
  return code >= 0x80 && code < 0xA0 ? from_0x80[code - 0x80] : code;
}

void unify_line_ends(std::u32string& characters) {
  std::size_t kept = 0;
  char32_t previous = 0;
  for (const char32_t code : characters) {
    if (code != U'\n' || previous != U'\r') characters[kept++] = code == U'\r' ? U'\n' : code;
    previous = code;
  }
  characters.resize(kept);
}

}  // namespace reel::data
