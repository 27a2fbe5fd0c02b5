#include "run/event_file.hpp"

#include <bit>
#include <chrono>
#include <cmath>

#include "checksum.hpp"

namespace reel::experiment {
namespace {

template <class Unsigned>
std::string little_endian(Unsigned value) {
  std::string bytes;
  for (std::size_t i = 0; i < sizeof value; ++i) bytes += static_cast<char>(value >> (8 * i));
  return bytes;
}

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  return bytes + static_cast<char>(value);
}

enum class Wire : std::uint8_t { varint = 0, fixed64 = 1, bytes = 2, fixed32 = 5 };

std::string field(unsigned number, Wire wire, const std::string& value) {
  return varint(number << 3U | static_cast<unsigned>(wire)) +
         (wire == Wire::bytes ? varint(value.size()) : "") + value;
}

std::string with_check(const std::string& bytes) {
  constexpr std::uint32_t mask = 0xA282EAD8;
  return bytes + little_endian(std::rotr(crc32c(bytes), 15) + mask);
}

/// Event: wall_time = 1, step = 2, file_version = 3, summary = 5.
std::string event(const std::string& fields) {
  const double now =
      std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
  const std::string message =
      field(1, Wire::fixed64, little_endian(std::bit_cast<std::uint64_t>(now))) + fields;
  return with_check(little_endian<std::uint64_t>(message.size())) + with_check(message);
}

}  // namespace

std::string first_event() { return event(field(3, Wire::bytes, "brain.Event:2")); }

std::string event_of(const Json& record) {
  // Summary: value = 1. Value: tag = 1, simple_value = 2.
  std::string summary;
  for (const auto& [name, value] : record.object()) {
    if (name == "step" || name == "epoch" || name == "split") continue;
    const float number = value.is_null() ? NAN : static_cast<float>(value.number());
    summary += field(1, Wire::bytes,
                     field(1, Wire::bytes, record["split"].string() + "/" + name) +
                         field(2, Wire::fixed32, little_endian(std::bit_cast<std::uint32_t>(number))));
  }
  return event(field(2, Wire::varint, varint(record["step"].integer())) + field(5, Wire::bytes, summary));
}

}  // namespace reel::experiment
