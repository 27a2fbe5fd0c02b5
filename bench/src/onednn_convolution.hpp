#pragma once

#include "convolutions.hpp"

namespace reel::bench {

/// The seconds that it takes in the faster of two layouts: channels-last, and oneDNN's own choice. Getting
/// the operands into that layout is not timed.
double time_onednn_convolution(const Convolution& convolution, double seconds);

}  // namespace reel::bench
