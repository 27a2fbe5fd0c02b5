#pragma once

#include <string>

#include "reel/experiment/json.hpp"

// TensorBoard's event files: TFRecords, each of one Event message in protobuf's wire format.

namespace reel::experiment {

/// The bytes that such a file starts with.
std::string first_event();

/// A record of metrics.jsonl, with a scalar such as "train/loss" for each of its numbers.
std::string event_of(const Json& record);

}  // namespace reel::experiment
