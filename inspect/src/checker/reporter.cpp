#include "checker/reporter.hpp"

#include <cstdio>

#include "reel/autograd/tape_access.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {

std::string to_string(const Finding& finding) {
  const std::string file = finding.file.empty() ? "line " : finding.file + ":";
  const std::string place = finding.line > 0 ? text("{}{}: ", file, finding.line) : "";
  const std::string module = finding.module.empty() ? "" : text("in module {}, ", finding.module);
  return text("{}{}: {}{}\n  remedy: {}", place, finding.rule, module, finding.what, finding.remedy);
}

Reporter::Reporter(const CheckOptions& options) : names_(options.names), on_finding_(options.on_finding) {}

void Reporter::report(std::string_view rule, const Place& place, std::string what, std::string remedy) {
  if (!reported_.emplace(rule, place.file, place.line).second) return;
  // An interpreted program has no loops: it repeats a step's lines, and their mistakes, in the next step.
  if (is_script() && first_told_.try_emplace({rule, what}, passes_).first->second != passes_) return;
  const Finding finding{std::string(rule),         std::string(place.file), place.line,
                        std::string(place.module), std::move(what),         std::move(remedy)};
  findings_.push_back(finding);
  if (on_finding_) return on_finding_(finding);
  fmt::print(stderr, "{}\n", to_string(finding));
}

std::string Reporter::describe(const Tensor& parameter) const {
  for (const auto& [name, tensor] : names_) {
    if (tensor.is_same(parameter))
      return parameter.dim() == 0 ? text("`{}`", name) : text("`{}` {}", name, parameter.shape());
  }
  return text("a parameter {}", parameter.shape());
}

void Reporter::named(std::string_view name, const Tensor& tensor) {
  // To hold the result of an op would keep its graph alive.
  const Tensor base = detail::TapeAccess::base(tensor);
  if (base.defined() && !base.is_leaf()) return;  // a stale view would rebuild its node if it were asked
  if (tensor.is_leaf()) names_.set(std::string(name), tensor);
}

}  // namespace reel::inspect
