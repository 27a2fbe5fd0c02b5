#pragma once

#include <span>
#include <string>
#include <vector>

#include "csv/columns.hpp"
#include "reel/experiment/loss.hpp"

// A table's target columns.

namespace reel::experiment {

/// How each of so many targets is read for a task; without a kind the cells decide.
std::optional<ColumnKind> target_kind(std::optional<Task> task, std::size_t targets,
                                      const TargetMeaning& meaning = {});

/// The task that the columns call for, unless the loss has set one. `is_number` is the config's word for the
/// first. It gives `meaning` the names and classes.
Task choose_task(std::span<Column> columns, std::optional<Task> task, bool is_number, TargetMeaning& meaning);

/// The rows that can be learnt from or scored.
struct TargetRows {
  std::vector<std::int64_t> rows;
  std::int64_t without_target = 0;
  /// Rows of a class that the model lacks.
  std::int64_t unknown_class = 0;
};

/// Makes each value a class's position, a 0 or a 1, or leaves it a number. What is left out is told in the
/// file's warnings. Throws Error if no row is left.
TargetRows settle_target_rows(CsvFile& file, std::span<Column> columns, Task task,
                              const TargetMeaning& meaning);

/// int64 [rows] for classes, and otherwise float32 [rows, columns], scaled as `meaning` says.
Tensor pack_targets(std::span<const Column> columns, std::span<const std::int64_t> rows, Task task,
                    const TargetMeaning& meaning);

}  // namespace reel::experiment
