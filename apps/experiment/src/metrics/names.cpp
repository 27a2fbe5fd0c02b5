#include "metrics/names.hpp"

#include "config/wording.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

bool is_of_numbers(const std::string& metric) {
  return metric == "rmse" || metric == "mae" || metric == "r2";
}

}  // namespace

std::vector<std::string> metric_names() {
  return {"loss", "accuracy", "balanced_accuracy", "f1", "auc", "rmse", "mae", "r2"};
}

const char* main_metric(Task task) { return task == Task::regression ? "rmse" : "accuracy"; }

bool is_better_higher(const std::string& metric) {
  return metric != "loss" && metric != "rmse" && metric != "mae";
}

bool has_auc(const TargetFormat& targets) {
  constexpr std::int64_t widest = 1000;
  return targets.has_one_row() && !targets.is_input && targets.row_size() <= widest;
}

void check_metric(const std::string& metric, const TargetFormat& targets) {
  std::vector<std::string> valid = metric_names();
  std::erase_if(valid, [&](const std::string& name) {
    if (name == "auc" && !has_auc(targets)) return true;
    return name != "loss" && is_of_numbers(name) != (targets.task == Task::regression);
  });
  if (std::erase(valid, metric) == 0)
    fail("these targets have no {}; use one of {}", metric, join(valid, ", "));
}

}  // namespace reel::experiment
