// Rules for values that leave the range of their dtype.

#include "checker/rule.hpp"
#include "reel/autograd/cast_limits.hpp"
#include "reel/autograd/tape_access.hpp"
#include "reel/core/type_info.hpp"

namespace reel::inspect {
namespace {

bool is_cast(const Op& op) { return is_one_of(op, {"to", "copy_"}); }

/// The first of the values at which the mask is true.
double first_where(const Tensor& values, const Tensor& mask) {
  return masked_select(values, mask).select(0, 0).item<double>();
}

class LossyCast final : public Rule {
 public:
  using Rule::Rule;

  void backward_begin(const BackwardEvent& event) override { running_ = reporter.of(event.node); }

  void op_end(const OpEvent& event) override {
    if (event.outputs.empty() || !is_cast(event.op) || (event.in_backward && ledger.pass_is_scaled())) return;
    const Tensor& source = *event.inputs.back();
    const Tensor& cast = event.outputs[0];
    if (cast.dtype() == bool_ || detail::always_fits(source.dtype(), cast.dtype())) return;
    const Place place = event.in_backward ? running_ : reporter.of(event.site);
    if (has_reported(place)) return;
    const Tensor given = source.to(cast.device()).expand(cast.shape());
    check_overflow(place, given, cast, event.in_backward);
    // Gradients that vanish in 16 bits are for fp16-without-scaler.
    if (!event.in_backward && given.is_floating_point()) check_underflow(place, given, cast);
  }

 private:
  void check_overflow(const Place& place, const Tensor& given, const Tensor& cast, bool is_gradient) {
    if (cast.is_floating_point() && is_all_finite(cast)) return;
    const Tensor lost = detail::misfits(given, cast);
    const std::int64_t count = count_of(lost);
    if (count == 0) return;
    report(place,
           text("a cast of {}{} to {} cannot hold {} of {} values: {} became {}",
                is_gradient ? "a gradient from " : "", given.dtype(), cast.dtype(), count, given.numel(),
                number_text(first_where(given, lost)), number_text(first_where(cast, lost))),
           "scale or clamp the values first, or use a wider dtype");
  }

  void check_underflow(const Place& place, const Tensor& given, const Tensor& cast) {
    constexpr std::int64_t one_in = 10;  // at most this few survive
    const std::int64_t left = count_of(cast);
    if (left * one_in > cast.numel()) return;
    const std::int64_t before = count_of(given);
    // To round one number down is ordinary.
    if (left * one_in > before || before < (cast.is_floating_point() ? 1 : 2)) return;
    report(place,
           text("a cast of {} to {} turned {} of {} non-zero values to zero; they were {}", given.dtype(),
                cast.dtype(), before - left, before, range_text(given)),
           cast.is_floating_point()
               ? "scale the values up first, or use a dtype with more range, such as bfloat16"
               : "scale the values up first, as by 255 for pixels, or keep them in floating point");
  }

  Place running_;
};

class IntegerWrap final : public Rule {
 public:
  using Rule::Rule;

  void op_begin(const OpEvent& event) override {
    const bool may_wrap = event.in_place && event.inputs[0]->defined() && has_8_bits(*event.inputs[0]) &&
                          is_arithmetic(event.op);
    overwritten_ = may_wrap ? event.inputs[0]->clone() : Tensor();
  }

  void op_end(const OpEvent& event) override {
    const Tensor overwritten = std::exchange(overwritten_, {});
    if (event.outputs.empty() || !has_8_bits(event.outputs[0]) || !is_arithmetic(event.op)) return;
    const Tensor& result = event.outputs[0];
    const Place place = reporter.of(event.site);
    if (has_reported(place)) return;
    std::vector<Tensor> operands;
    for (const Tensor* input : event.inputs) {
      const bool was_overwritten = overwritten.defined() && input->is_same(*event.inputs[0]);
      operands.push_back((was_overwritten ? overwritten : *input).to(result.device(), float64));
    }
    const Tensor exact = exactly(event, operands).reshape(result.shape());
    const IntegerInfo room = iinfo(result.dtype());
    const Tensor wrapped = (exact < room.min) | (exact > room.max);
    const std::int64_t count = count_of(wrapped);
    if (count == 0) return;
    report(place,
           text("{} in {} wrapped around for {} of {} values: {} became {}", event.op.name, result.dtype(),
                count, result.numel(), number_text(first_where(exact, wrapped)),
                number_text(first_where(result, wrapped))),
           text("convert before the arithmetic, with {}",
                reporter.spelled("to(float32) or to(int64)", "float() or long()")));
  }

 private:
  static bool has_8_bits(const Tensor& x) { return x.element_size() == 1 && x.dtype() != bool_; }
  static bool is_arithmetic(const Op& op) {
    return is_one_of(op, {"add", "sub", "mul", "neg", "abs", "pow", "addcmul", "matmul", "sum"});
  }

  static Tensor exactly(const OpEvent& event, const std::vector<Tensor>& x) {
    const std::string_view op = event.op.name;
    if (op == "neg") return -x[0];
    if (op == "abs") return x[0].abs();
    if (op == "mul") return x[0] * x[1];
    if (op == "pow") return pow(x[0], x[1]);
    if (op == "matmul") return matmul(x[0], x[1]);
    if (op == "addcmul") return x[0] + x[1] * x[2] * x[3];
    if (op == "sum") {
      Tensor total = x[0];
      for (int dim = 0; dim < total.dim(); ++dim) {
        if ((event.reduced_dims >> dim & 1U) != 0) total = total.sum(dim, keepdim);
      }
      return total;
    }
    if (x.size() == 3) return x[0] + x[1] * x[2];  // with alpha, whose sign says which of the two it is
    return op == "add" ? x[0] + x[1] : x[0] - x[1];
  }

  Tensor overwritten_;
};

class NonFinite final : public Rule {
 public:
  using Rule::Rule;

  void op_begin(const OpEvent& event) override {
    if (event.in_place && !event.in_backward) destination_was_finite_ = is_all_finite(*event.inputs[0]);
  }

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event) || is_view(event) || only_places_values(event)) return;
    const auto bad = std::ranges::find_if_not(event.outputs, is_all_finite);
    if (bad == event.outputs.end()) return;
    std::string given;
    for (const Tensor* input : event.inputs) {
      const bool is_overwritten = event.in_place && shares_storage(*input, *bad);
      if (is_overwritten ? !destination_was_finite_ : !is_all_finite(*input)) return;
      if (input->defined() && !is_overwritten)
        given += (given.empty() ? "; its input was " : " and ") + range_text(*input);
    }
    if (is_log_of_a_mask(event)) return;
    report(reporter.of(event.site),
           text("{} made {} from finite values{}", event.op.name, describe(*bad), given),
           remedy(event.op, *bad));
  }

  void backward_end(const BackwardEvent& event) override {
    const auto bad = std::ranges::find_if_not(event.input_grads, is_all_finite);
    if (bad == event.input_grads.end() || !std::ranges::all_of(event.output_grads, is_all_finite)) return;
    if (ledger.pass_is_scaled() && is_overflow(event, *bad)) return;  // the scaler will skip the step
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

 private:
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
  static bool is_log_of_a_mask(const OpEvent& event) {
    const Tensor& x = *event.inputs[0];
    if (!is_one_of(event.op, {"log"}) || x.dim() < 2 || x.requires_grad()) return false;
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
};

}  // namespace

std::unique_ptr<Rule> lossy_cast(const RuleContext& context) { return std::make_unique<LossyCast>(context); }
std::unique_ptr<Rule> integer_wrap(const RuleContext& context) {
  return std::make_unique<IntegerWrap>(context);
}
std::unique_ptr<Rule> non_finite(const RuleContext& context) { return std::make_unique<NonFinite>(context); }

}  // namespace reel::inspect
