// Each op computes its result with one formula from kernels/formulas.inc, and says how the result's gradient
// g goes back to each input. The engine sums it over whatever was broadcast.

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "tape/tensor_state.hpp"

namespace reel {

using namespace detail;

namespace {

constexpr Op add_op{"add", "da = g, db = alpha * g"};
constexpr Op sub_op{"sub", "da = g, db = -alpha * g"};

Tensor add_scaled(const Op& op, const Tensor& a, const Tensor& b, Scalar alpha, Site site) {
  const DType dtype = result_type(a, b);
  if (alpha.is_floating_point() && !is_floating_point(dtype)) {
    fail("{}: the tensors are {}, so alpha must be an integer; or convert them with to(float32)", op.name,
         dtype);
  }
  const Operand factor(dtype == bool_ ? Scalar(alpha.to<bool>()) : alpha);
  Call call(op, site, a, b, factor.tensor());
  if (&op == &sub_op) call.tell("alpha", -alpha.to<double>());  // as the user gave it
  return call.result(
      elementwise(call, Formula::add_scaled), [](const Tensor& g) { return g; },
      [alpha](const Tensor& g) { return g * alpha; });
}

void refuse_bool_difference(const Tensor& a, const Tensor& b) {
  if (a.defined() && b.defined() && (a.dtype() == bool_ || b.dtype() == bool_)) {
    fail("sub: bools cannot be subtracted; invert a mask with logical_not, or convert it with to(float32)");
  }
}

Tensor power_by_number(const Op& op, const Tensor& base, Scalar exponent, Site site) {
  const auto power = exponent.to<double>();
  if (power < 0 && !exponent.is_floating_point() && !base.is_floating_point()) {
    fail("pow: integers have no negative integer powers, such as {}; convert them with to(float32)",
         exponent);
  }
  const auto gradient = [power](const Tensor& g, const Input<0>& x) {
    if (power == 0) return zeros_like(g);
    return g * (power * (power == 2 ? static_cast<const Tensor&>(x) : pow(x, power - 1)));
  };
  constexpr std::pair<double, Formula> shortcuts[] = {{1, Formula::identity}, {2, Formula::square},
                                                      {3, Formula::cube},     {-1, Formula::reciprocal},
                                                      {0.5, Formula::sqrt},   {-0.5, Formula::rsqrt}};
  for (const auto& [special, formula] : shortcuts) {
    if (power != special || !base.is_floating_point()) continue;
    Call call(op, site, base);
    call.tell("p", power);
    return call.result(elementwise(call, formula), gradient);
  }
  const Operand number(exponent);
  if (const DType dtype = result_type(base, number.tensor()); !is_floating_point(dtype))
    require_fits(op.name, exponent, dtype);
  Call call(op, site, base, number.tensor());
  return call.result(elementwise(call, Formula::pow), gradient);
}

void refuse_integer_zero(const char* op, const Tensor& a, const Tensor& b) {
  const DType dtype = result_type(a, b);
  if (is_floating_point(dtype) || a.numel() == 0) return;
  const Unwatched unwatched;
  if (!b.to(dtype).all().item<bool>())
    fail("{}: an integer is divided by 0; leave the zeros out, or convert with to(float32)", op);
}

Tensor whole_quotient(const Op& op, Formula formula, const Tensor& a, const Tensor& b, Site site) {
  Call call(op, site, a, b);
  refuse_integer_zero(op.name, a, b);
  return call.result(elementwise(call, formula, Yields::number), zero_gradient, zero_gradient);
}

/// a - b * div(a, b, rounding)
Tensor left_over(const Op& op, Formula formula, Rounding rounding, const Tensor& a, const Tensor& b,
                 Site site) {
  Call call(op, site, a, b);
  refuse_integer_zero(op.name, a, b);
  return call.result(
      elementwise(call, formula, Yields::number), [](const Tensor& g) { return g; },
      [rounding](const Tensor& g, const Input<0>& a, const Input<1>& b) { return -g * div(a, b, rounding); });
}

}  // namespace

Tensor add(const Operand& a, const Operand& b, Site site) {
  Call call(add_op, site, a.tensor(), b.tensor());
  return call.result(
      elementwise(call, Formula::add), [](const Tensor& g) { return g; }, [](const Tensor& g) { return g; });
}

Tensor add(const Operand& a, const Operand& b, Scalar alpha, Site site) {
  return add_scaled(add_op, a.tensor(), b.tensor(), alpha, site);
}

Tensor sub(const Operand& a, const Operand& b, Site site) {
  refuse_bool_difference(a.tensor(), b.tensor());
  Call call(sub_op, site, a.tensor(), b.tensor());
  return call.result(
      elementwise(call, Formula::sub), [](const Tensor& g) { return g; }, [](const Tensor& g) { return -g; });
}

Tensor sub(const Operand& a, const Operand& b, Scalar alpha, Site site) {
  refuse_bool_difference(a.tensor(), b.tensor());
  const Scalar negated = alpha.is_floating_point()
                             ? Scalar(-alpha.to<double>())
                             : Scalar(static_cast<std::int64_t>(0 - alpha.to<std::uint64_t>()));
  return add_scaled(sub_op, a.tensor(), b.tensor(), negated, site);
}

Tensor mul(const Operand& a, const Operand& b, Site site) {
  static constexpr Op op{"mul", "da = g * b, db = g * a"};
  Call call(op, site, a.tensor(), b.tensor());
  return call.result(
      elementwise(call, Formula::mul),  //
      [](const Tensor& g, const Input<1>& b) { return g * b; },
      [](const Tensor& g, const Input<0>& a) { return g * a; });
}

Tensor div(const Operand& a, const Operand& b, Site site) {
  static constexpr Op op{"div", "da = g / b, db = -g * a / b^2"};
  // To PyTorch, `1 / x` is a reciprocal.
  static constexpr Op of_number{op.name, op.derivative, class_of("reciprocal")};
  const bool inverts = modes.autocast.enabled && a.tensor().defined() && a.tensor().state().is_number;
  Call call(inverts ? of_number : op, site, a.tensor(), b.tensor());
  return call.result(
      elementwise(call, Formula::div, Yields::floating),
      [](const Tensor& g, const Input<1>& b) { return g / b; },
      [](const Tensor& g, const Input<0>& a, const Input<1>& b) { return -g * (a / b / b); });
}

Tensor pow(const Operand& base, const Operand& exponent, Site site) {
  static constexpr Op op = listed_op("pow", "dx = g * p * x^(p - 1), dp = g * y * log(x)");
  const Tensor& power = exponent.tensor();
  if (power.defined() && power.state().is_number && base.tensor().defined()) {
    return power_by_number(op, base.tensor(), number_of(power), site);
  }
  Call call(op, site, base.tensor(), power);
  // At 0^p and x^0 the formulas are 0 * infinity, and the limits are 0.
  return call.result(
      elementwise(call, Formula::pow),
      [](const Tensor& g, const Input<0>& x, const Input<1>& p) {
        return where(p == 0, 0, g * (p * pow(x, p.to(g.dtype()) - 1)));
      },
      [](const Tensor& g, const Input<0>& x, const Input<1>& p, const Output& y) {
        return g * where((x == 0) * (p >= 0), 0, y * log(x.to(g.dtype())));
      });
}

Tensor neg(const Tensor& x, Site site) {
  static constexpr Op op{"neg", "dx = -g"};
  Call call(op, site, x);
  return call.result(elementwise(call, Formula::neg, Yields::number), [](const Tensor& g) { return -g; });
}

Tensor abs(const Tensor& x, Site site) {
  static constexpr Op op{"abs", "dx = g * sign(x)"};
  Call call(op, site, x);
  return call.result(elementwise(call, Formula::abs, Yields::number),
                     [](const Tensor& g, const Input<0>& x) { return g * sign(x); });
}

Tensor sign(const Tensor& x, Site site) {
  static constexpr Op op{"sign", "dx = 0"};
  Call call(op, site, x);
  return call.result(elementwise(call, Formula::sign), zero_gradient);
}

Tensor square(const Tensor& x, Site site) { return pow(x, 2, site); }

Tensor reciprocal(const Tensor& x, Site site) {
  static constexpr Op op = listed_op("reciprocal", "dx = -g * y^2");
  Call call(op, site, x);
  return call.result(elementwise(call, Formula::reciprocal, Yields::floating),
                     [](const Tensor& g, const Output& y) { return -g * (y * y); });
}

Tensor div(const Operand& a, const Operand& b, Rounding rounding, Site site) {
  static constexpr Op op{"trunc_divide", "da = 0, db = 0"};
  return rounding == Rounding::floor
             ? floor_divide(a, b, site)
             : whole_quotient(op, Formula::trunc_divide, a.tensor(), b.tensor(), site);
}

Tensor floor_divide(const Operand& a, const Operand& b, Site site) {
  static constexpr Op op{"floor_divide", "da = 0, db = 0"};
  return whole_quotient(op, Formula::floor_divide, a.tensor(), b.tensor(), site);
}

Tensor remainder(const Operand& a, const Operand& b, Site site) {
  static constexpr Op op{"remainder", "da = g, db = -g * floor(a / b)"};
  return left_over(op, Formula::remainder, Rounding::floor, a.tensor(), b.tensor(), site);
}

Tensor fmod(const Operand& a, const Operand& b, Site site) {
  static constexpr Op op{"fmod", "da = g, db = -g * trunc(a / b)"};
  return left_over(op, Formula::fmod, Rounding::trunc, a.tensor(), b.tensor(), site);
}

Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight, Site site) {
  static constexpr Op op{"lerp", "dstart = g * (1 - w), dend = g * w, dw = g * (end - start)"};
  Call call(op, site, start, end, weight.tensor());
  require_floating(op.name, call[0].dtype());
  require_same_dtype(call, {1});
  if (call[2].rank() > 0) require_same_dtype(call, {2});
  return call.result(
      elementwise(call, Formula::lerp),  //
      [](const Tensor& g, const Input<2>& w) { return g * (1 - w.to(compute_type(g.dtype()))); },
      [](const Tensor& g, const Input<2>& w) { return g * w; },
      [](const Tensor& g, const Input<0>& start, const Input<1>& end) { return g * (end - start); });
}

Tensor addcmul(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value, Site site) {
  static constexpr Op op = listed_op("addcmul", "dx = g, da = g * value * b, db = g * value * a");
  const Operand factor(value);
  Call call(op, site, x, a, b, factor.tensor());
  return call.result(
      elementwise(call, Formula::addcmul, result_type(call.tensors().first(3)), Yields::number),
      [](const Tensor& g) { return g; },
      [value](const Tensor& g, const Input<2>& b) { return g * b * value; },
      [value](const Tensor& g, const Input<1>& a) { return g * a * value; });
}

Tensor addcdiv(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value, Site site) {
  static constexpr Op op = listed_op("addcdiv", "dx = g, da = g * value / b, db = -g * value * a / b^2");
  const Operand factor(value);
  Call call(op, site, x, a, b, factor.tensor());
  require_floating(op.name, result_type(a, b));
  return call.result(
      elementwise(call, Formula::addcdiv, result_type(call.tensors().first(3))),
      [](const Tensor& g) { return g; },
      [value](const Tensor& g, const Input<2>& b) { return g * value / b; },
      [value](const Tensor& g, const Input<1>& a, const Input<2>& b) { return -g * value * (a / b / b); });
}

}  // namespace reel
