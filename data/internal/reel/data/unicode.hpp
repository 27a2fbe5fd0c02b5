#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace reel::data {

/// Stands for each byte that is no part of a character in UTF-8. It is no character itself.
inline constexpr char32_t bad_byte = 0xFFFFFFFF;

/// Removes the first character from UTF-8 that is not empty.
char32_t take_character(std::string_view& bytes);
/// Removes the ASCII characters that it starts with.
void skip_ascii(std::string_view& bytes);
void append_utf8(std::string& bytes, char32_t character);
std::u32string from_utf8(std::string_view bytes);
std::string to_utf8(std::u32string_view characters);
char32_t from_windows_1252(char byte);

/// Turns CRLF and CR into LF.
void unify_line_ends(std::u32string& characters);

}  // namespace reel::data
