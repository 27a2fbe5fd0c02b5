#pragma once

#include <string>
#include <vector>

#include "reel/experiment/loss.hpp"

// From rows of outputs or targets to what they mean. Results are float64 [rows, outputs] on the CPU.

namespace reel::experiment {

/// Of classes, or of each yes.
Tensor probabilities_of(const Tensor& outputs, Task task, bool are_probabilities);

Tensor in_original_units(const Tensor& numbers, const TargetMeaning& meaning);

/// A name for each of `count`: the given ones, and then their positions.
std::vector<std::string> numbered_names(std::vector<std::string> given, std::int64_t count);

/// Whether a sample's target is one class: of several, or a single yes or no.
bool chooses_one_class(const TargetFormat& targets);

}  // namespace reel::experiment
