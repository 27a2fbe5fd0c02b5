#pragma once

#include "csv/encoding.hpp"
#include "reel/experiment/predictor.hpp"

namespace reel::experiment {

/// A column of one value for each feature. `reading` is that of the training file.
std::vector<Column> columns_of(const Row& row, const TableEncoding& encoding, const Json& reading);

}  // namespace reel::experiment
