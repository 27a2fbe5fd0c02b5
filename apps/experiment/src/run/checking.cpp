#include "run/checking.hpp"

#include <set>

namespace reel::experiment {
namespace {

/// The other rules find what only a layer or loss of the user's own can do, and keep their remedies.
constexpr std::pair<std::string_view, const char*> remedies[] = {
    {"lossy-cast", "set data.normalize, lower optimizer.lr, or set precision to bf16 or fp32"},
    {"non-finite",
     "lower optimizer.lr, set data.normalize or train.clip_grad_norm, or set precision to bf16 in place of "
     "fp16"},
    {"double-softmax", "remove the softmax or sigmoid from the end of model; the loss applies its own"},
    {"no-gradient", "remove from model what its output does not depend on, or list that in freeze"},
    {"unscaled-input", "set data.normalize to true"},
    {"fp16-without-scaler", "set precision to bf16, which needs no loss scaling"},
    {"host-sync", "raise train.log_every and train.eval_every, and prefer adamw or sgd to lbfgs"},
};

inspect::Finding for_the_config(inspect::Finding finding) {
  finding.file.clear();
  finding.line = 0;
  for (const auto& [rule, remedy] : remedies) {
    if (rule == finding.rule) finding.remedy = remedy;
  }
  return finding;
}

}  // namespace

inspect::CheckOptions check_options(const Experiment& experiment, const inspect::CheckOptions& options,
                                    Log& log) {
  // Training and evaluation call one layer from two lines.
  auto report = [&options, &log, told = std::set<std::pair<std::string, std::string>>()](
                    const inspect::Finding& found) mutable {
    if (!told.emplace(found.rule, found.module).second) return;
    const inspect::Finding finding = for_the_config(found);
    log.write(LogLevel::warn, to_string(finding));
    if (options.on_finding) options.on_finding(finding);
  };
  return {.off = options.off, .names = experiment.model->named_parameters(), .on_finding = std::move(report)};
}

}  // namespace reel::experiment
