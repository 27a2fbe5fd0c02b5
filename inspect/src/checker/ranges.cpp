// Rules for values that leave the range of their dtype.

#include "checker/rule.hpp"
#include "reel/autograd/cast_limits.hpp"
#include "reel/autograd/tape_access.hpp"
#include "reel/core/type_info.hpp"

namespace reel::inspect {
namespace {

/// The first of the values at which the mask is true.
double first_where(const Tensor& values, const Tensor& mask) {
  return masked_select(values, mask).select(0, 0).item<double>();
}

class LossyCast final : public Rule {
 public:
  using Rule::Rule;

  void backward_begin(const BackwardEvent& event) override { running_ = reporter.of(event.node); }

  void op_end(const OpEvent& event) override {
    if (event.outputs.empty() || !is_cast(event.op) || (event.in_backward && ledger.pass_has_scaler()))
      return;
    const Tensor& source = *event.inputs.back();
    const Tensor& cast = event.outputs[0];
    if (detail::TapeAccess::is_number(source)) return;  // `fill_` refuses one that does not fit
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

}  // namespace

std::unique_ptr<Rule> lossy_cast(const RuleContext& context) { return std::make_unique<LossyCast>(context); }
std::unique_ptr<Rule> integer_wrap(const RuleContext& context) {
  return std::make_unique<IntegerWrap>(context);
}

}  // namespace reel::inspect
