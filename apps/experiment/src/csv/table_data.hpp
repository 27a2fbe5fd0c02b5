#pragma once

#include "csv/csv_file.hpp"
#include "reel/experiment/registry.hpp"

namespace reel::experiment {

/// The `csv` type of data.
Type csv_type();
Dataset read_table(const Section& options, const DataContext& context);

/// Another file's rows, packed as the training file's were.
struct MoreRows {
  Samples samples;
  /// What was left out or unseen, for `reel test`.
  Json::Object counts;
};

/// `trained` has the `encoding`, the `task` and the `meaning` of the training file.
MoreRows read_more_rows(CsvFile& file, const Dataset& trained);

/// Gives a data set whose `encoding` is a table's the means to load and describe its rows.
void attach_table(Dataset& dataset);

}  // namespace reel::experiment
