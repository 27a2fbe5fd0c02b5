#pragma once

#include <cstdint>
#include <string_view>

#include "reel/autograd/tensor.hpp"

namespace reel::experiment {

/// CRC-32C, going on from that of what came `before`.
std::uint32_t crc32c(std::string_view bytes, std::uint32_t before = 0);

/// Of a tensor's values in row-major order, whatever its device and strides.
std::uint32_t crc32c(const Tensor& values, std::uint32_t before);

}  // namespace reel::experiment
