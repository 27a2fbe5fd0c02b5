#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

namespace reel {

/// The kinds of device.
enum class DeviceType : std::uint8_t { cpu, cuda };

/// Where a tensor's memory lives and its kernels run.
class Device {
 public:
  constexpr Device() = default;
  /// From "cpu", "cuda" or "cuda:N".
  explicit Device(std::string_view name);

  /// The host.
  static constexpr Device cpu() { return {}; }
  /// The GPU of that index.
  static constexpr Device cuda(int index = 0) { return {DeviceType::cuda, index}; }
  /// The fastest device that this program can use.
  static Device best();

  // Which one it is.
  constexpr DeviceType type() const { return type_; }
  constexpr int index() const { return index_; }
  constexpr bool is_cpu() const { return type_ == DeviceType::cpu; }
  constexpr bool is_cuda() const { return type_ == DeviceType::cuda; }
  friend constexpr bool operator==(Device, Device) = default;

 private:
  constexpr Device(DeviceType type, int index) : type_(type), index_(index) {}

  DeviceType type_ = DeviceType::cpu;
  int index_ = 0;
};

/// "cpu" or "cuda:0".
std::string to_string(Device device);
std::ostream& operator<<(std::ostream& out, Device device);

}  // namespace reel
