#include "reel/inspect/checker.hpp"

#include <algorithm>
#include <array>

#include "checker/rule.hpp"
#include "reel/autograd/thread_modes.hpp"

namespace reel::inspect {
namespace {

struct RuleMaker {
  std::string_view name;
  std::unique_ptr<Rule> (*make)(const RuleContext&);
};

constexpr RuleMaker makers[] = {
    {"reduced-axis-broadcast", reduced_axis_broadcast},
    {"loss-broadcast", loss_broadcast},
    {"lossy-cast", lossy_cast},
    {"integer-wrap", integer_wrap},
    {"non-finite", non_finite},
    {"double-softmax", double_softmax},
    {"missing-zero-grad", missing_zero_grad},
    {"no-gradient", no_gradient},
    {"growing-tape", growing_tape},
    {"unscaled-input", unscaled_input},
    {"train-mode-eval", train_mode_eval},
    {"scaled-clip", scaled_clip},
    {"fp16-without-scaler", fp16_without_scaler},
    {"host-sync", host_sync},
};

void require_rule(std::string_view name) {
  if (std::ranges::count(rule_names(), name) > 0) return;
  std::string all;
  for (const std::string_view rule : rule_names()) all += text("{}{}", all.empty() ? "" : ", ", rule);
  fail("Checker: there is no rule \"{}\" to turn off; the rules are {}", name, all);
}

}  // namespace

std::span<const std::string_view> rule_names() {
  static constexpr auto names = [] {
    std::array<std::string_view, std::size(makers)> all;
    std::ranges::transform(makers, all.begin(), &RuleMaker::name);
    return all;
  }();
  return names;
}

struct Checker::State {
  explicit State(const CheckOptions& options)
      : reporter(options), ledger(reporter, [this](const Ledger::Step& step) {
          for (const auto& rule : rules) rule->stepped(step);
        }) {}
  State(const State&) = delete;
  State& operator=(const State&) = delete;
  ~State() {
    while (!scopes.empty()) scopes.pop_back();
  }

  void finish() {
    const detail::Unwatched unwatched;
    ledger.settle();
    for (const auto& rule : rules) rule->finish();
  }

  Reporter reporter;
  Notes notes;
  Ledger ledger;
  std::vector<std::unique_ptr<Rule>> rules;
  std::vector<std::unique_ptr<ObserverScope>> scopes;
};

Checker::Checker(const CheckOptions& options) : state_(std::make_unique<State>(options)) {
  for (const std::string& name : options.off) require_rule(name);
  State& state = *state_;
  for (const auto& [name, make] : makers) {
    if (std::ranges::count(options.off, name) == 0)
      state.rules.push_back(make({name, state.reporter, state.notes, state.ledger}));
  }
  // The innermost scope is told first: the reporter, the ledger, the notes, then the rules in their order.
  const auto watch = [&](Observer& observer) {
    state.scopes.push_back(std::make_unique<ObserverScope>(observer));
  };
  std::for_each(state.rules.rbegin(), state.rules.rend(), [&](const auto& rule) { watch(*rule); });
  watch(state.notes);
  watch(state.ledger);
  watch(state.reporter);
}

Checker::~Checker() {
  try {
    state_->finish();
  } catch (...) {  // NOLINT(bugprone-empty-catch): `on_finding` may throw, and a destructor may not
  }
}

void Checker::finish() { state_->finish(); }

const std::vector<Finding>& Checker::findings() const { return state_->reporter.findings(); }

}  // namespace reel::inspect
