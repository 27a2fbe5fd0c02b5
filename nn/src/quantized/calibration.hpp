#pragma once

#include <functional>
#include <map>
#include <string>

#include "quantized/places.hpp"
#include "reel/nn/quantized.hpp"

namespace reel::detail {

/// What a Linear or a Conv2d was given.
struct SeenInputs {
  nn::InputRange range;
  /// Whether all had two dimensions, so that a batch norm's channels are a Linear's outputs.
  bool are_matrices = true;
};
using Calibration = std::map<std::string, SeenInputs>;

/// Watches the layers while `run` calls the model. Those that see no value are left out. Throws Error for an
/// input that is not finite, and for a chain whose layers do not follow one another.
Calibration calibrate(nn::Module& model, const std::function<void()>& run,
                      const std::vector<LayerChain>& chains);

}  // namespace reel::detail
