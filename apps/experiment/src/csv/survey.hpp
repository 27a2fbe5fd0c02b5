#pragma once

#include "csv/columns.hpp"

namespace reel::experiment {

/// Columns without their values: what each holds, and how it is written. Some thousand rows, spread over the
/// file, usually tell; with `is_thorough`, no column stays unsure.
///  Throws Error where numbers or dates can be read in two ways and nothing settles it.
std::vector<Column> survey_columns(CsvFile& file, const std::vector<ColumnRequest>& requests,
                                   bool is_thorough);

}  // namespace reel::experiment
