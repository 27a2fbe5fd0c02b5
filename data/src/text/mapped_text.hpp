#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

namespace reel::data {

struct MappedText {
  std::shared_ptr<const void> mapping;
  /// Valid, with no byte-order mark, and followed by a zero byte.
  std::string_view utf8;
};

/// None for a file that is small, needs decoding or cannot be mapped. Reading it will tell of any fault.
std::optional<MappedText> map_utf8(const std::filesystem::path& file, std::size_t max_bytes);

}  // namespace reel::data
