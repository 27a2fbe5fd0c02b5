#include "checksum.hpp"

#include <array>
#include <cstddef>

namespace reel::experiment {
namespace {

/// tables[k][byte] is the remainder of that byte followed by k zero bytes, so eight can be taken at once.
constexpr auto tables = [] {
  constexpr std::uint32_t polynomial = 0x82F63B78;
  std::array<std::array<std::uint32_t, 256>, 8> made{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t remainder = byte;
    for (auto& table : made) {
      for (int bit = 0; bit < 8; ++bit) remainder = remainder >> 1U ^ ((remainder & 1U) * polynomial);
      table[byte] = remainder;
    }
  }
  return made;
}();

}  // namespace

std::uint32_t crc32c(std::string_view bytes, std::uint32_t before) {
  std::uint32_t crc = ~before;
  for (; bytes.size() >= 8; bytes.remove_prefix(8)) {
    const auto part = [&](std::size_t i) {
      return tables[7 - i][static_cast<std::uint8_t>(bytes[i] ^ std::uint64_t{crc} >> (8 * i))];
    };
    crc = part(0) ^ part(1) ^ part(2) ^ part(3) ^ part(4) ^ part(5) ^ part(6) ^ part(7);
  }
  for (const char byte : bytes) crc = crc >> 8U ^ tables[0][static_cast<std::uint8_t>(byte ^ crc)];
  return ~crc;
}

std::uint32_t crc32c(const Tensor& values, std::uint32_t before) {
  if (!values.defined() || values.numel() == 0) return before;
  const Tensor dense = values.detach().to(Device()).contiguous();
  return crc32c(std::string_view(static_cast<const char*>(dense.data_ptr()), dense.nbytes()), before);
}

}  // namespace reel::experiment
