#include "metrics/answers.hpp"

#include "reel/autograd/ops/creation.hpp"

namespace reel::experiment {

Tensor probabilities_of(const Tensor& outputs, Task task, bool are_probabilities) {
  Tensor wide = outputs.to(Device(), float64).contiguous();
  // The softmax of logarithms of probabilities gives those probabilities, so it serves nll too.
  if (task == Task::classification) return wide.softmax(1);
  return are_probabilities ? wide : wide.sigmoid();
}

Tensor in_original_units(const Tensor& numbers, const TargetMeaning& meaning) {
  Tensor wide = numbers.to(Device(), float64).contiguous();
  if (meaning.mean.empty()) return wide;
  return wide * tensor(meaning.std, {.dtype = float64}) + tensor(meaning.mean, {.dtype = float64});
}

std::vector<std::string> numbered_names(std::vector<std::string> given, std::int64_t count) {
  while (std::ssize(given) < count) given.push_back(std::to_string(given.size()));
  return given;
}

bool chooses_one_class(const TargetFormat& targets) {
  if (targets.task == Task::classification) return targets.shape.empty();
  return targets.task == Task::binary && targets.shape.numel() == 1;
}

}  // namespace reel::experiment
