#pragma once

#include "reel/experiment/dataset.hpp"

namespace reel::experiment {

// What a data set's `encoding` is of.
bool is_table(const Json& encoding);
bool is_image_folder(const Json& encoding);

/// New inputs, as a trained model takes them. A dimension of one channel may be left out, and padded
/// sequences may have any number of steps. Throws Error for what it cannot take.
Samples checked_inputs(const Tensor& inputs, const Tensor& lengths, const InputFormat& format);

/// Throws ConfigError unless each key says how to read a table.
Json checked_reading(const Json& reading);

}  // namespace reel::experiment
