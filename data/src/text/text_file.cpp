#include "reel/data/text_file.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <span>
#include <string_view>
#include <system_error>

#include "reel/core/fail.hpp"
#include "reel/core/huge_pages.hpp"
#include "reel/data/atomic_file.hpp"
#include "reel/data/unicode.hpp"

namespace reel::data {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    if (at + 2 > bytes.size()) fail("is UTF-16 that stops inside a character; save it again as UTF-8");
    const auto first = static_cast<unsigned char>(bytes[at]);
    const auto second = static_cast<unsigned char>(bytes[at + 1]);
    return big_endian ? first << 8 | second : second << 8 | first;
  };
  constexpr char32_t high_half = 0xD800;
  constexpr char32_t low_half = 0xDC00;
  constexpr char32_t half_range = 0x400;

  std::string utf8;
  utf8.reserve(bytes.size() / 2);
  for (std::size_t at = 0; at < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if (code >= high_half && code < low_half + half_range) {
      at += 2;
      if (code >= low_half || unit(at) - low_half >= half_range)
        fail("is not valid UTF-16; save it as UTF-8");
      code = 0x10000 + (code - high_half) * half_range + (unit(at) - low_half);
    }
    append_utf8(utf8, code);
  }
  return utf8;
}

std::string without_utf16_or_mark(std::string contents) {
  // Without a mark, UTF-16 shows by the zero byte in its first character.
  if (contents.size() >= 2 && (contents.starts_with("\xFF\xFE") || contents[1] == '\0')) {
    contents = from_utf16(contents, false);
  } else if (contents.starts_with("\xFE\xFF") || contents.starts_with('\0')) {
    contents = from_utf16(contents, true);
  }
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (contents.starts_with(mark)) contents.erase(0, mark.size());
  return contents;
}

}  // namespace

std::string read_bytes(const std::filesystem::path& file, std::size_t max_bytes) {
  const auto check_size = [&](std::size_t size) {
    if (size > max_bytes) fail("is larger than the limit of {} bytes; is it the right file?", max_bytes);
  };
  const auto check_call = [](bool succeeded) {
    if (!succeeded) fail("cannot be read: {}; check the path", std::generic_category().message(errno));
  };
  const auto close = [](std::FILE* stream) { std::fclose(stream); };
  const std::unique_ptr<std::FILE, decltype(close)> stream(std::fopen(file.c_str(), "rb"), close);
  check_call(stream != nullptr);
  std::string bytes;
  std::error_code has_no_size;
  if (const std::size_t size = file_size(file, has_no_size); !has_no_size) {
    check_size(size);
    bytes.reserve(size);
    prefer_huge_pages(bytes.data(), size);
  }
  char block[65536];
  while (!std::feof(stream.get())) {
    const std::size_t count = std::fread(block, 1, sizeof block, stream.get());
    check_call(!std::ferror(stream.get()));
    check_size(bytes.append(block, count).size());
  }
  return bytes;
}

std::string read_text(const std::filesystem::path& file, std::size_t max_bytes) {
  return without_utf16_or_mark(read_bytes(file, max_bytes));
}

DecodedText decode_text(std::string bytes) {
  bytes = without_utf16_or_mark(std::move(bytes));
  std::size_t bad = 0;
  std::size_t first_bad = 0;
  std::size_t multi_byte = 0;
  std::string_view rest = bytes;
  for (skip_ascii(rest); !rest.empty(); skip_ascii(rest)) {
    const char32_t code = take_character(rest);
    if (code == bad_byte && bad++ == 0) first_bad = bytes.size() - rest.size() - 1;
    if (code != bad_byte) ++multi_byte;
  }
  if (bad == 0) return {std::move(bytes)};
  // Windows-1252 now and then looks like UTF-8 by chance, but not more often than it fails to.
  if (bad <= multi_byte) {
    fail("is UTF-8 but for a byte in line {}; mend that line, or save the whole in one encoding",
         line_at(bytes, first_bad));
  }
  DecodedText decoded{.is_windows_1252 = true};
  decoded.utf8.reserve(bytes.size() + 2 * bad);
  for (const char byte : bytes) append_utf8(decoded.utf8, from_windows_1252(byte));
  return decoded;
}

std::int64_t line_at(std::string_view text, std::size_t offset) {
  std::int64_t line = 1;
  for (std::size_t at = 0; at < offset; ++at) {
    if (text[at] == '\n' || (text[at] == '\r' && text.substr(at, 2) != "\r\n")) ++line;
  }
  return line;
}

std::int64_t TextFile::line_at(std::size_t position) const {
  return 1 + std::ranges::count(std::u32string_view(characters).substr(0, position), U'\n');
}

TextFile read_characters(const std::filesystem::path& file, std::size_t max_bytes) {
  const DecodedText decoded = decode_text(read_bytes(file, max_bytes));
  TextFile read{from_utf8(decoded.utf8), decoded.is_windows_1252};
  unify_line_ends(read.characters);

  if (const std::size_t at = read.characters.find(U'\0'); at != std::u32string::npos) {
    fail("has a zero byte in line {}, so it is not plain text; unpack it, or save it as UTF-8",
         read.line_at(at));
  }
  return read;
}

void write_text(const std::filesystem::path& file, std::string_view contents) {
  AtomicFile out(file);
  out.write(std::as_bytes(std::span(contents)));
  out.commit();
}

}  // namespace reel::data
