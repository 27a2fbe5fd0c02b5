#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "reel/autograd/tensor.hpp"

// Targets and the loss. Whatever their shapes, a loss sees outputs and targets as rows: one for each sample,
// or for each position of a sample that has its own target. Padding and ignored labels have no row.

namespace reel::experiment {

/// How a loss reads the targets.
enum class Task : std::uint8_t {
  classification,  ///< one class of several: int64 labels [rows], or probabilities [rows, classes]
  binary,          ///< a yes or no for each output, from 0 to 1: [rows, outputs]
  regression       ///< a number for each output: [rows, outputs]
};

/// What targets stand for, where the data says.
struct TargetMeaning {
  /// The name of each class, or of a single yes-or-no's no and yes.
  std::vector<std::string> classes = {};
  /// The name of each target in a row.
  std::vector<std::string> names = {};
  /// For each number in a row: in its original units it is `mean + std * number`.
  std::vector<double> mean = {};
  std::vector<double> std = {};
};

/// What a data set's targets are, under its loss.
struct TargetFormat {
  Task task = Task::classification;
  /// Of one sample's target, without the classes' dimension.
  Shape shape = {};
  std::int64_t classes = 0;
  /// Whether classes come as probabilities.
  bool is_soft = false;
  /// Whether the target is the model's own input.
  bool is_input = false;
  /// Whether each step of a padded sequence has its own target.
  bool is_per_step = false;
  /// A label that occurs in the data and counts for nothing.
  std::optional<std::int64_t> ignored_label = {};
  TargetMeaning meaning = {};

  /// Whether a target is a class's number.
  bool has_labels() const { return task == Task::classification && !is_soft; }
  /// Whether a sample is one row, and not one for each of its positions.
  bool has_one_row() const { return task == Task::classification ? shape.empty() : !is_per_step; }
  /// The outputs that a row needs.
  std::int64_t row_size() const;
};

/// What a loss's factory is told.
struct LossContext {
  TargetFormat targets;
  /// The outputs in a row. A classifier may have more than there are classes.
  std::int64_t outputs = 0;
  /// The mean row of the training targets, or each class's share of them: float64, on the CPU.
  Tensor mean_target;
  Device device;
};

/// A config's loss, ready to be called.
struct Loss {
  /// The mean over rows of outputs and of targets.
  std::function<Tensor(const Tensor& outputs, const Tensor& targets)> function = {};
  /// Whether it is their sum instead.
  bool is_sum = false;
  /// Where the mean is weighted by each row's label: the classes' weights, on the CPU.
  Tensor label_weights = {};
  /// In a binary task, whether the outputs are probabilities rather than their logits.
  bool takes_probabilities = false;
};

}  // namespace reel::experiment
