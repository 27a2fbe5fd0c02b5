#pragma once

#include "csv/columns.hpp"
#include "data/splits.hpp"

namespace reel::experiment {

/// `data.split`.
Option split_option();

/// The name of the column that it goes by, if any.
std::optional<std::string> split_column(const Section& options);

/// Which of `rows` are held out for validation; none if none are. `labels` has their classes, or is empty.
std::vector<bool> split_table(const Section& options, CsvFile& file, const Column* by,
                              std::span<const std::int64_t> rows, std::span<const std::int64_t> labels,
                              Generator& generator);

}  // namespace reel::experiment
