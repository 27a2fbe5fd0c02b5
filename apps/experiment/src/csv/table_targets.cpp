#include "csv/table_targets.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "csv/categories.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr std::size_t most_classes = 10'000;
constexpr double unknown = -1;

/// 0, 1 or unknown.
double truth_of(const std::string& word) {
  constexpr std::string_view words[] = {"0", "1", "no", "yes", "false", "true", "n", "y", "f", "t"};
  const auto* found = std::ranges::find(words, category_key(word));
  return found == std::end(words) ? unknown : static_cast<double>((found - words) % 2);
}

bool is_yes_or_no(const Column& column) {
  if (column.kind == ColumnKind::category)
    return std::ranges::none_of(column.categories,
                                [](const std::string& word) { return truth_of(word) == unknown; });
  return std::ranges::all_of(distinct_values(column, 2),
                             [](double value) { return value == 0 || value == 1; });
}

std::int64_t count_filled(const Column& column) {
  return std::ranges::count_if(column.values, [](double value) { return !std::isnan(value); });
}

/// A few whole numbers that each come several times are the numbers of classes.
bool numbers_classes(const Column& column) {
  const std::string key = column_key(column.name);
  const std::size_t limit = key == "label" || key == "class" ? most_usual_categories : 20;
  const std::vector<double> values = distinct_values(column, limit);
  return values.size() <= limit && (values.size() <= 2 || 3 * std::ssize(values) <= count_filled(column)) &&
         column.unit.empty() &&
         std::ranges::all_of(values, [](double value) { return value == std::trunc(value); });
}

void check_classes(const Column& column, Task task) {
  const std::size_t count = column.categories.size();
  if (count == 1) {
    fail("the target {} is {} in every row, so there is nothing to learn; choose another data.target",
         excerpt(column.name), excerpt(column.categories[0]));
  }
  if (task == Task::binary && count > 2) {
    fail("the target {} has {} classes, and this loss takes two; use the loss cross_entropy",
         excerpt(column.name), count);
  }
  if (count > most_classes ||
      (count > 20 && 10 * count > 9 * static_cast<std::size_t>(count_filled(column)))) {
    fail(
        "the target {} has {} different values in {} rows, too many for classes (the limit is {}); choose "
        "another data.target, or for numbers the loss mse",
        excerpt(column.name), count, count_filled(column), most_classes);
  }
}

[[noreturn]] void refuse_cell(const CsvFile& file, const Column& column, std::int64_t row,
                              const char* fault) {
  fail("{}: {} {}", file.table.place(row, column.position), excerpt(file.table.row(row)[column.position]),
       fault);
}

}  // namespace

std::optional<ColumnKind> target_kind(std::optional<Task> task, std::size_t targets,
                                      const TargetMeaning& meaning) {
  if (targets > 1) return {};  // among numbers, a yes or a no is 1 or 0

  if (task == Task::classification || !meaning.classes.empty()) return ColumnKind::category;
  return task == Task::regression ? std::optional(ColumnKind::number) : std::nullopt;
}

Task choose_task(std::span<Column> columns, std::optional<Task> task, bool is_number,
                 TargetMeaning& meaning) {
  for (const Column& column : columns) {
    if (column.kind == ColumnKind::date)
      fail("the target {} holds dates; predict a number, such as the days until then", excerpt(column.name));
    meaning.names.push_back(column.name);
  }
  if (columns.size() > 1) {
    if (task == Task::classification)
      fail("several targets take the loss mse, or bce_with_logits if each is 0 or 1; for classes name one");
    return task.value_or(std::ranges::all_of(columns, is_yes_or_no) ? Task::binary : Task::regression);
  }
  Column& column = columns[0];
  if (column.kind == ColumnKind::number) {
    const bool has_classes =
        task ? task == Task::classification ||
                   (task == Task::binary && numbers_classes(column) && !is_yes_or_no(column))
             : !is_number && numbers_classes(column);
    if (!has_classes) return task.value_or(Task::regression);
    numbers_to_categories(column);
  }
  if (task == Task::regression) return *task;
  check_classes(column, task.value_or(Task::classification));
  meaning.classes = column.categories;
  return task.value_or(Task::classification);
}

TargetRows settle_target_rows(CsvFile& file, std::span<Column> columns, Task task,
                              const TargetMeaning& meaning) {
  const NameFinder classes = category_finder(meaning.classes);
  const bool has_classes = !meaning.classes.empty();
  TargetRows found;
  std::vector<std::string> unknown_names;
  for (Column& column : columns) {
    std::vector<double> places;
    for (const std::string& name : column.categories) {
      const std::optional<std::size_t> place = classes.find(name);
      places.push_back(has_classes ? (place ? static_cast<double>(*place) : unknown) : truth_of(name));
      if (places.back() == unknown) unknown_names.push_back(name);
    }
    for (std::int64_t row = 0; row < file.rows; ++row) {
      double& value = column.values[row];
      if (std::isnan(value)) continue;
      if (column.kind == ColumnKind::category) value = places[static_cast<std::size_t>(value)];
      if (has_classes) continue;
      if (task == Task::binary && !(value >= 0 && value <= 1))
        refuse_cell(file, column, row,
                    "is neither yes nor no, nor from 0 to 1; mend it, or use another loss");
      if (task == Task::regression && column.kind == ColumnKind::category && value == unknown)
        refuse_cell(file, column, row,
                    "is not a number, as these targets must be; for classes name one target");
    }
  }
  found.rows.reserve(file.rows);
  for (std::int64_t row = 0; row < file.rows; ++row) {
    if (std::ranges::any_of(columns, [&](const Column& column) { return std::isnan(column.values[row]); })) {
      ++found.without_target;
    } else if (has_classes && columns[0].values[row] == unknown) {
      ++found.unknown_class;
    } else {
      found.rows.push_back(row);
    }
  }
  const std::string& source = file.table.source();
  if (found.without_target > 0)
    file.warnings.push_back(
        text("'{}': left out {} without a target", source, counted(found.without_target, "row")));
  const std::string strangers = text("{} of a class unseen in training ({})",
                                     counted(found.unknown_class, "row"), list_names(unknown_names));
  if (found.unknown_class > 0) file.warnings.push_back(text("'{}': left out {}", source, strangers));
  if (file.rows == 0) fail("'{}' has no rows below the names of its columns", source);
  if (found.rows.empty())
    fail("'{}' has no row with a target{}", source, found.unknown_class > 0 ? ", but " + strangers : "");
  return found;
}

Tensor pack_targets(std::span<const Column> columns, std::span<const std::int64_t> rows, Task task,
                    const TargetMeaning& meaning) {
  Tensor targets = empty({rows.size(), columns.size()}, {.dtype = float64});
  auto* out = targets.data_ptr<double>();
  for (const std::int64_t row : rows) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      const double value = columns[i].values[row];
      *out++ = meaning.mean.empty() ? value : (value - meaning.mean[i]) / meaning.std[i];
    }
  }
  return task == Task::classification ? targets.flatten().to(int64) : targets.to(float32);
}

}  // namespace reel::experiment
