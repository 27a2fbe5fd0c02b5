#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

// The readers' messages go on from the file's name, which the caller puts before them.

namespace reel::data {

/// Of a file or a pipe.
std::string read_bytes(const std::filesystem::path& file, std::size_t max_bytes);

/// A file as UTF-8 with no byte-order mark. UTF-16 of either order is converted, and nothing else is checked.
std::string read_text(const std::filesystem::path& file, std::size_t max_bytes);

struct DecodedText {
  /// Valid, and with no byte-order mark.
  std::string utf8;
  /// The guess for what is neither UTF-8 nor UTF-16.
  bool is_windows_1252 = false;
};

DecodedText decode_text(std::string bytes);

/// The line of a place in a text, counted from 1. Lines end in LF, CRLF or CR.
std::int64_t line_at(std::string_view text, std::size_t offset);

struct TextFile {
  /// Every line end is LF.
  std::u32string characters;
  bool is_windows_1252 = false;

  /// Counted from 1.
  std::int64_t line_at(std::size_t position) const;
};

TextFile read_characters(const std::filesystem::path& file, std::size_t max_bytes);

/// Replaces the file atomically.
void write_text(const std::filesystem::path& file, std::string_view contents);

}  // namespace reel::data
