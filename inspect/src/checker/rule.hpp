#pragma once

#include <algorithm>
#include <initializer_list>

#include "checker/ledger.hpp"
#include "checker/notes.hpp"
#include "checker/reporter.hpp"
#include "numbers.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {

/// What the rules of one checker share.
struct RuleContext {
  std::string_view name;
  Reporter& reporter;
  Notes& notes;
  const Ledger& ledger;
};

/// Looks for one kind of mistake.
class Rule : public Observer, protected RuleContext {
 public:
  explicit Rule(const RuleContext& context) : RuleContext(context) {}

  /// Parameters have been moved by their gradients.
  virtual void stepped(const Ledger::Step&) {}
  /// Reports what can only be judged at the end. More events may follow.
  virtual void finish() {}

 protected:
  bool has_reported(const Place& place) const { return reporter.has_reported(name, place); }
  void report(const Place& place, std::string what, std::string remedy) {
    reporter.report(name, place, std::move(what), std::move(remedy));
  }
};

inline bool is_one_of(const Op& op, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, std::string_view(op.name)) != names.end();
}

/// Whether an op of the program's, and not of a gradient's formula, has ended with a result.
inline bool has_forward_result(const OpEvent& event) { return !event.in_backward && !event.outputs.empty(); }

/// For an op that has a result.
inline bool is_view(const OpEvent& event) {
  return !event.in_place && !event.inputs.empty() && shares_storage(event.outputs[0], *event.inputs[0]);
}

/// Whether each element of the result still stands for the same element of an input of its shape.
inline bool keeps_the_axes(const OpEvent& event) {
  return !is_view(event) && !is_one_of(event.op, {"matmul", "linear"});
}

inline bool is_cast(const Op& op) { return is_one_of(op, {"to", "copy_", "fill_"}); }

inline bool is_elementwise_loss(const Op& op) {
  return is_one_of(op, {"mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "kl_div"});
}

// Each is in a file of its name, or in ranges.cpp, layers.cpp or steps.cpp.
std::unique_ptr<Rule> reduced_axis_broadcast(const RuleContext& context);
std::unique_ptr<Rule> loss_broadcast(const RuleContext& context);
std::unique_ptr<Rule> lossy_cast(const RuleContext& context);
std::unique_ptr<Rule> integer_wrap(const RuleContext& context);
std::unique_ptr<Rule> non_finite(const RuleContext& context);
std::unique_ptr<Rule> double_softmax(const RuleContext& context);
std::unique_ptr<Rule> unscaled_input(const RuleContext& context);
std::unique_ptr<Rule> train_mode_eval(const RuleContext& context);
std::unique_ptr<Rule> missing_zero_grad(const RuleContext& context);
std::unique_ptr<Rule> no_gradient(const RuleContext& context);
std::unique_ptr<Rule> scaled_clip(const RuleContext& context);
std::unique_ptr<Rule> fp16_without_scaler(const RuleContext& context);
std::unique_ptr<Rule> growing_tape(const RuleContext& context);
std::unique_ptr<Rule> host_sync(const RuleContext& context);

}  // namespace reel::inspect
