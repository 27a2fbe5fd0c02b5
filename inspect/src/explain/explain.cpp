#include "reel/inspect/explain.hpp"

#include <algorithm>
#include <ranges>

#include "explain/differences.hpp"
#include "explain/story.hpp"
#include "explain/tracer.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/inspect/explain_script.hpp"
#include "reel/inspect/label.hpp"
#include "reel/inspect/script.hpp"

struct reel::detail::ExplanationAccess {
  static inspect::Explanation of(inspect::Story story) {
    using State = inspect::Explanation::State;
    return inspect::Explanation(std::make_shared<const State>(State{std::move(story)}));
  }
};

namespace reel::inspect {
namespace {

struct Subject {
  const std::function<Tensor()>& function;
  const StateDict& leaves;
  std::string_view script;
  const std::string& last_value;  ///< what it gave, if no tensor
  Site site;
};

/// Why backward cannot start from it, and the remedy; empty if it can.
std::string obstacle_in(const Tensor& result, const Subject& subject) {
  const bool is_script = !subject.script.empty();
  if (!result.defined()) {
    return text("the result is {}, not a tensor; {} a loss, such as (x * x).sum()", subject.last_value,
                is_script ? "end the program with" : "return") +
           (is_script && subject.last_value == "None" ? ", with no print around it" : "");
  }
  if (!result.is_floating_point()) {
    return text(
        "the result is {}, which has no gradient: whole numbers and truth values do not change smoothly; "
        "compute it in floats, from a tensor that requires grad",
        result.dtype());
  }
  if (!result.requires_grad()) {
    return text(
        "the result needs no gradient, so there is no tape to go back over; make a leaf with {}, and compute "
        "the result from it without detach, item or {}",
        is_script ? "requires_grad=True" : "{.requires_grad = true}", is_script ? "no_grad" : "NoGrad");
  }
  if (result.numel() == 1) return {};
  return text(
      "the result has the shape {}, and is no scalar: a gradient says how one number changes; reduce it with "
      ".sum() or .mean(), or call .backward(gradient) with a weight for each element",
      result.shape());
}

void go_back_from(const Tensor& result, const Subject& subject, Tracer& tracer) {
  Trace& trace = tracer.trace();
  const std::string obstacle = obstacle_in(result, subject);
  const bool has_own_passes = trace.pass_count > 0;
  if (!obstacle.empty() && !has_own_passes) fail("explain: {}", obstacle);
  // After its own pass, a program ends in whatever it wants to show.
  if (has_own_passes && (!obstacle.empty() || result.is_leaf() || tracer.has_gone_back_from(result))) return;
  label("result", result);  // unless it has a name
  const Trace before = has_own_passes ? trace : Trace();
  try {
    result.backward({}, subject.site);
    trace.passes.back().is_programs_own = false;
  } catch (const Error& error) {
    if (!has_own_passes && !tracer.is_script()) throw;
    const std::string message =
        tracer.is_script() ? citing_script_line(error.what(), tracer.latest_node_line()) : error.what();
    if (!has_own_passes) fail("{}", message);
    trace = before;
    trace.notes.push_back(text("There is no pass from the last value: {}", printable(message)));
  }
}

Explanation explanation_of(const Subject& subject, const ExplainOptions& options) {
  if (options.max_nodes < 1 || options.max_passes < 1) {
    fail("explain: max_nodes is {} and max_passes is {}; each must be at least 1", options.max_nodes,
         options.max_passes);
  }
  const RandomState random = default_generator().get_state();
  Tracer tracer(options);
  {
    const ObserverScope scope(tracer);
    for (const auto& [name, leaf] : subject.leaves) label(name, leaf);
    const Tensor result = subject.function();
    go_back_from(result, subject, tracer);
  }

  Trace& trace = tracer.trace();
  const auto newest_first = trace.passes | std::views::reverse;
  const auto found = std::ranges::find(newest_first, true, &Pass::fills_leaves);
  const Pass* checked = found == newest_first.end() ? nullptr : &*found;
  if (!checked)
    trace.notes.emplace_back(
        "There is no check by finite differences, since autograd.grad fills no leaf's grad.");
  std::vector<LeafCheck> checks;
  if (checked && options.finite_differences) {
    checks = check_by_differences(subject.function, trace, *checked, random);
  } else if (checked) {
    for (const ReachedLeaf& leaf : checked->leaves)
      checks.push_back({{}, leaf.gradient, {}, {}, LeafCheck::Verdict::unchecked, "not checked"});
  }
  const detail::Unwatched unwatched;
  return detail::ExplanationAccess::of(narrate(trace, checked, std::move(checks), subject.script));
}

}  // namespace

Explanation explain(const std::function<Tensor()>& function, const StateDict& leaves,
                    const ExplainOptions& options, Site site) {
  return explanation_of({function, leaves, {}, "undefined", site}, options);
}

Explanation explain_script(const std::function<Tensor()>& run, std::string_view source,
                           const std::string& last_value, const ExplainOptions& options) {
  return explanation_of({run, {}, source.empty() ? "\n" : source, last_value, {}}, options);
}

const std::vector<LeafCheck>& Explanation::leaves() const { return story_->leaves; }

}  // namespace reel::inspect
