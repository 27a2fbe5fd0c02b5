#include "image/codecs.hpp"

namespace reel::data {

int exif_orientation(std::span<const unsigned char> exif) {
  constexpr std::size_t orientation_tag = 0x0112;
  constexpr std::size_t entry_size = 12;
  const bool is_big_endian = !exif.empty() && exif[0] == 'M';
  const auto number = [&](std::size_t at, std::size_t size) {
    std::size_t value = 0;
    for (std::size_t i = 0; i < size && at + size <= exif.size(); ++i)
      value = value << 8U | exif[at + (is_big_endian ? i : size - 1 - i)];
    return value;
  };
  const std::size_t directory = number(4, 4);
  for (std::size_t i = 0; i < number(directory, 2); ++i) {
    const std::size_t entry = directory + 2 + i * entry_size;
    if (number(entry, 2) != orientation_tag) continue;
    const std::size_t orientation = number(entry + 8, 2);
    return orientation >= 1 && orientation <= 8 ? static_cast<int>(orientation) : 1;
  }
  return 1;
}

}  // namespace reel::data
