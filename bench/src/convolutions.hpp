#pragma once

#include <cstdint>
#include <functional>

#include "record.hpp"

// The convolutions that reel and oneDNN are both timed on.

namespace reel::bench {

/// 3 x 3, with a padding of 1, on square images.
struct Convolution {
  enum class Pass : std::uint8_t { forward, input_grad, weight_grad };
  std::int64_t batch, inputs, outputs, side;
  Pass pass;
};

/// As `measure_products`. The operations are those of the plain sum, however the result is found.
Record measure_convolutions(double seconds, const std::function<double(const Convolution&, double)>& time);

}  // namespace reel::bench
