// The first op that makes NaN or infinity from finite values.

#include "checker/rule.hpp"
#include "reel/autograd/tape_access.hpp"

namespace reel::inspect {
namespace {

class NonFinite final : public Rule {
 public:
  using Rule::Rule;

  void op_begin(const OpEvent& event) override {
    if (!event.in_backward) check_latest_step();
    if (event.in_place && !event.in_backward) destination_was_finite_ = is_all_finite(*event.inputs[0]);
  }

  void op_end(const OpEvent& event) override {
    if (event.outputs.empty() || (event.in_backward && !is_cast(event.op)) || is_view(event) ||
        is_unfilled(event.op))
      return;
    const auto bad = std::ranges::find_if_not(event.outputs, is_all_finite);
    if (bad == event.outputs.end()) return;
    all_is_finite_ = pass_is_finite_ = false;
    if (only_places_values(event)) return;
    std::string given;
    for (const Tensor* input : event.inputs) {
      const bool is_overwritten = event.in_place && shares_storage(*input, *bad);
      if (is_overwritten ? !destination_was_finite_ : !is_all_finite(*input)) return;
      if (input->defined() && !is_overwritten)
        given += (given.empty() ? "; its input was " : ", and the next was ") + range_text(*input);
    }
    if (is_log_of_a_mask(event)) return;
    report(reporter.of(event.site),
           text("{} made {} from finite values{}", event.op.name, describe(*bad), given),
           remedy(event.op, *bad));
  }

  void pass_begin(const PassEvent& event) override {
    if (!event.is_resumed) pass_is_finite_ = std::ranges::all_of(event.gradients, is_all_finite);
  }

  void backward_begin(const BackwardEvent& event) override {
    for (const Tensor& gradient : event.output_grads) check_sum(event.node, gradient);
    const Tensor leaf = event.node.variable();
    if (leaf.defined() && !is_all_finite(leaf.grad())) pass_is_finite_ = false;
  }

  void backward_end(const BackwardEvent& event) override {
    if (const Tensor leaf = event.node.variable(); leaf.defined()) return check_sum(event.node, leaf.grad());
    latest_place_ = reporter.of(event.node);
    const auto bad = std::ranges::find_if_not(event.input_grads, is_all_finite);
    if (bad == event.input_grads.end()) return;
    all_is_finite_ = pass_is_finite_ = false;
    if (!std::ranges::all_of(event.output_grads, is_all_finite)) return;
    if (ledger.pass_has_scaler() && is_overflow(event, *bad)) return;  // the scaler will skip the step
    for (const auto& saved : detail::TapeAccess::saved(event.node)) {
      if (!is_all_finite(saved.value)) return;
    }
    const Op& op = event.node.op();
    report(reporter.of(event.node),
           text("the gradient of {}, {}, made {} from finite values", op.name,
                op.derivative ? op.derivative : "its backward", describe(*bad)),
           bad->dtype() == float16
               ? remedy(op, *bad)
               : "keep its input away from where the slope is infinite, with clamp or a small epsilon");
  }

  void optimizer(const OptimizerEvent& event) override {
    check_latest_step();
    if (event.kind != OptimizerEvent::Kind::step || !all_is_finite_) return;
    stepped_.assign(event.parameters.begin(), event.parameters.end());
    step_place_ = reporter.of(event.site);
  }

  void finish() override { check_latest_step(); }

 private:
  /// The engine itself adds gradients up: over a broadcast, where paths meet, and into `grad`.
  void check_sum(const GradFn& node, const Tensor& sum) {
    if (!pass_is_finite_ || is_all_finite(sum)) return;
    all_is_finite_ = pass_is_finite_ = false;
    if (ledger.pass_has_scaler() || count_of(isnan(sum)) > 0) return;  // a hook has made the NaN
    report(latest_place_, text("finite gradients added up to {}", describe(sum)), remedy(node.op(), sum));
  }

  /// An optimizer tells of its step beforehand, so the outcome is looked at with the next event.
  void check_latest_step() {
    for (const Tensor& parameter : std::exchange(stepped_, {})) {
      if (!all_is_finite_ || is_all_finite(parameter)) continue;
      all_is_finite_ = false;
      report(step_place_,
             text("this step made {} in {}, from finite gradients", describe(parameter),
                  reporter.describe(parameter)),
             "lower the learning rate or clip the gradients, and keep the weights in float32");
    }
  }

  static bool is_unfilled(const Op& op) { return is_one_of(op, {"empty", "empty_like"}); }

  /// Such an op has an infinity only by a cast, or because it was asked for one.
  static bool only_places_values(const OpEvent& event) {
    return event.inputs.empty() || is_cast(event.op) || std::string_view(event.op.name).ends_with("_like") ||
           is_one_of(event.op, {"constant_pad", "nan_to_num"});
  }

  /// In a dtype with float32's range, only a huge incoming gradient puts the blame on the loss scale.
  static bool is_overflow(const BackwardEvent& event, const Tensor& result) {
    const auto is_huge = [](const Tensor& g) { return g.defined() && count_of(g.abs() > 1e30) > 0; };
    return result.dtype() == float16 || std::ranges::any_of(event.output_grads, is_huge);
  }

  /// `mask.log()` turns a table of 1 and 0 into one of 0 and -inf, to be added to scores.
  bool is_log_of_a_mask(const OpEvent& event) const {
    const Tensor& x = *event.inputs[0];
    if (!is_one_of(event.op, {"log"}) || x.dim() < 2 || x.requires_grad() || !notes.of(x).squashed_by.empty())
      return false;
    const Tensor& y = event.outputs[0];
    return count_of(y == 0) > 0 && count_of((y == 0) | isinf(y)) == y.numel();
  }

  static std::string describe(const Tensor& x) {
    const std::int64_t nans = count_of(isnan(x));
    const char* kind = nans > 0 ? "NaN" : "infinity";
    if (x.numel() == 1) return kind;
    return text("{} in {} of {} places", kind, nans > 0 ? nans : count_of(isinf(x)), x.numel());
  }

  static const char* remedy(const Op& op, const Tensor& result) {
    if (is_one_of(op, {"log", "log2", "log10", "log1p"}))
      return "keep its input above 0, with clamp or a small epsilon; after softmax, use log_softmax in place "
             "of both";
    if (is_one_of(op, {"sqrt", "rsqrt"})) return "keep its input above 0, with clamp or a small epsilon";
    if (is_one_of(op, {"div", "reciprocal", "floor_divide", "trunc_divide", "fmod", "remainder"}))
      return "keep the divisor away from 0, with clamp or a small epsilon";
    if (is_one_of(op, {"pow"}) && result.dtype() != float16)
      return "a negative power needs a base away from 0, and a fractional one a base above 0; else scale the "
             "base down";
    if (is_one_of(op, {"exp", "expm1"}))
      return "subtract the largest value first, or use softmax or logsumexp, which do";
    if (is_one_of(op, {"mean", "var", "std"}) && count_of(isnan(result)) > 0)
      return "give it more values: a mean needs one, and a variance two";
    if (result.dtype() == float16)
      return "float16 ends at 65504: compute this in float32 or bfloat16, or scale the values down";
    return "look at the range of its inputs; if they grow from step to step, lower the learning rate or clip "
           "the gradients";
  }

  bool destination_was_finite_ = true;
  bool all_is_finite_ = true;   ///< of what the checker has seen
  bool pass_is_finite_ = true;  ///< of what the running pass has carried
  Place latest_place_;          ///< of the node that ran last
  std::vector<Tensor> stepped_;
  Place step_place_;
};

}  // namespace

std::unique_ptr<Rule> non_finite(const RuleContext& context) { return std::make_unique<NonFinite>(context); }

}  // namespace reel::inspect
