// Each activation is one formula, and so is its gradient. The same gradient from ops that have their own
// takes over under `create_graph`.

#include "reel/autograd/ops/functional/activations.hpp"

#include <cmath>
#include <numbers>

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"

namespace reel {

using namespace detail;

namespace {

/// The numbers that a formula takes after its tensors.
struct Constants {
  int count = 0;
  double first = 0;
  double second = 0;
  const char* first_name = nullptr;  ///< in the derivative's text
  const char* second_name = nullptr;
};

struct Activation {
  Formula value;
  Formula gradient;
  /// dy/dx, for an x of 32 bits or more.
  Tensor (*slope)(const Tensor& x, const Constants& constants);
};

/// The formula on x, or on g and x, in the dtype and the layout of x.
Array evaluate(Formula formula, const Array& g, const Array& x, const Constants& constants) {
  const double values[] = {constants.first, constants.second};
  Array numbers[2];
  const Array* inputs[kernels::most_formula_inputs];
  std::size_t count = 0;
  if (g.defined()) inputs[count++] = &g;
  inputs[count++] = &x;
  for (int i = 0; i < constants.count; ++i) inputs[count++] = &(numbers[i] = number_array(values[i]));
  Array out = x.overlaps_itself() ? Array::empty(x.shape(), x.dtype(), x.device()) : Array::empty_like(x);
  kernels::backend(x).map(formula, x.dtype(), out, {inputs, count});
  return out;
}

Tensor activate(const Op& op, const Activation& activation, const Tensor& input, const Constants& constants,
                Site site) {
  Call call(op, site, input);
  if (constants.first_name) call.tell(constants.first_name, constants.first);
  if (constants.second_name) call.tell(constants.second_name, constants.second);
  if (activation.value != Formula::clamp) require_floating(op.name, call[0].dtype());
  return call.result(evaluate(activation.value, {}, call[0], constants),
                     [activation, constants](const Tensor& g, const Input<0>& x) {
                       if (needs_plain_formula()) return g * activation.slope(widened(x), constants);
                       return Tensor(evaluate(activation.gradient, g.array(), x.array(), constants));
                     });
}

Tensor gelu_slope(const Tensor& x, const Constants&) {
  constexpr double root_half = std::numbers::sqrt2 / 2;
  return (1 + erf(x * root_half)) / 2 + x * exp(x * x / -2) * (root_half * std::numbers::inv_sqrtpi);
}

Tensor gelu_tanh_slope(const Tensor& x, const Constants&) {
  constexpr double scale = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  constexpr double cubic = 0.044715;
  const Tensor gate = sigmoid(scale * x * (1 + cubic * x * x));
  const Tensor bend = gate * (1 - gate) * x;
  return gate + scale * (bend + 3 * cubic * bend * x * x);
}

Tensor silu_slope(const Tensor& x, const Constants&) {
  const Tensor gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

Tensor mish_slope(const Tensor& x, const Constants&) {
  const Tensor gate = tanh(softplus(x));
  return gate + x * sigmoid(x) * (1 - gate * gate);
}

Tensor elu_slope(const Tensor& x, const Constants& alpha_and_scale) {
  const Tensor growth = exp(where(x >= 0, 0, x));  // it must not overflow where it is not chosen
  return alpha_and_scale.second * where(x > 0, 1, alpha_and_scale.first * growth);
}

Tensor leaky_relu_slope(const Tensor& x, const Constants& slope) {
  return where(x > 0, ones_like(x), slope.first);
}

Tensor softplus_slope(const Tensor& x, const Constants& beta_and_threshold) {
  const Tensor scaled = x * beta_and_threshold.first;
  return where(scaled > beta_and_threshold.second, 1, sigmoid(scaled));
}

Tensor hardtanh_slope(const Tensor& x, const Constants& bounds) {
  return (x > bounds.first) & (x < bounds.second);
}

Tensor hardsigmoid_slope(const Tensor& x, const Constants&) { return (abs(x) < 3).to(x.dtype()) / 6; }

Tensor hardswish_slope(const Tensor& x, const Constants&) {
  return where(x <= -3, 0, where(x >= 3, 1, x / 3 + 0.5));
}

constexpr Activation elu_family{Formula::elu, Formula::elu_grad, elu_slope};
constexpr Activation softplus_family{Formula::softplus, Formula::softplus_grad, softplus_slope};

}  // namespace

Tensor gelu(const Tensor& x, GeluApproximation approximate, Site site) {
  static constexpr Op op{"gelu",
                         "dx = g * (cdf(x) + x * pdf(x)), for the normal distribution or its likeness"};
  constexpr Activation exact{Formula::gelu, Formula::gelu_grad, gelu_slope};
  constexpr Activation by_tanh{Formula::gelu_tanh, Formula::gelu_tanh_grad, gelu_tanh_slope};
  return activate(op, approximate == GeluApproximation::tanh ? by_tanh : exact, x, {}, site);
}

Tensor silu(const Tensor& x, Site site) {
  static constexpr Op op{"silu", "dx = g * s * (1 + x * (1 - s)), for s = sigmoid(x)"};
  return activate(op, {Formula::silu, Formula::silu_grad, silu_slope}, x, {}, site);
}

Tensor mish(const Tensor& x, Site site) {
  static constexpr Op op{"mish", "dx = g * (t + x * sigmoid(x) * (1 - t^2)), for t = tanh(softplus(x))"};
  return activate(op, {Formula::mish, Formula::mish_grad, mish_slope}, x, {}, site);
}

Tensor elu(const Tensor& x, double alpha, Site site) {
  static constexpr Op op{"elu", "dx = g where x > 0, else g * alpha * exp(x)"};
  return activate(op, elu_family, x, {2, alpha, 1, "alpha"}, site);
}

Tensor selu(const Tensor& x, Site site) {
  static constexpr Op op{"selu", "dx = g * scale where x > 0, else g * scale * alpha * exp(x)"};
  return activate(op, elu_family, x, {2, 1.6732632423543772, 1.0507009873554805, "alpha", "scale"}, site);
}

Tensor leaky_relu(const Tensor& x, double negative_slope, Site site) {
  static constexpr Op op{"leaky_relu", "dx = g where x > 0, else g * slope"};
  return activate(op, {Formula::leaky_relu, Formula::leaky_relu_grad, leaky_relu_slope}, x,
                  {1, negative_slope, 0, "slope"}, site);
}

Tensor prelu(const Tensor& x, const Tensor& weight, Site site) {
  static constexpr Op op =
      listed_op("prelu", "dx = g where x > 0, else g * weight; dweight = sum(g * min(x, 0))");
  const std::int64_t channels = x.dim() > 1 ? x.size(1) : 1;
  if (weight.dim() > 1 || (weight.numel() != 1 && weight.numel() != channels)) {
    fail(
        "prelu: the input {} has {} channel(s), and the weight is {}; give one slope, or one for each "
        "channel",
        x.shape(), channels, weight.shape());
  }
  Shape shape = Shape::filled(x.dim(), 1);
  if (x.dim() > 1) shape[1] = weight.numel();
  const Tensor slopes = weight.reshape(shape, site);
  Call call(op, site, x, slopes);
  require_floating(op.name, x.dtype());
  require_same_dtype(call, {1});
  return call.result(
      elementwise(call, Formula::leaky_relu),
      [](const Tensor& g, const Input<0>& x, const Input<1>& slopes) {
        return needs_plain_formula() ? where(x > 0, g, g * slopes)
                                     : fused_gradient(Formula::leaky_relu_grad, g, x, slopes);
      },
      [](const Tensor& g, const Input<0>& x) { return where(x > 0, 0, widened(g) * x); });
}

Tensor softplus(const Tensor& x, const SoftplusOptions& options, Site site) {
  static constexpr Op op = listed_op("softplus", "dx = g * sigmoid(beta * x), or g beyond the threshold");
  return activate(op, softplus_family, x, {2, options.beta, options.threshold, "beta"}, site);
}

Tensor logsigmoid(const Tensor& x, Site site) {
  static constexpr Op op{"logsigmoid", "dx = g * sigmoid(-x)"};
  return activate(op, softplus_family, x, {2, -1, HUGE_VAL}, site);  // softplus with a beta of -1
}

Tensor hardtanh(const Tensor& x, double min_val, double max_val, Site site) {
  static constexpr Op op{"hardtanh", "dx = g where min < x < max, else 0"};
  if (!(min_val <= max_val))
    fail("hardtanh: min_val is {} and max_val {}; give the lower bound first", min_val, max_val);
  if (x.dtype() == bool_) fail("hardtanh: bool tensors have no such arithmetic; convert them with to(int64)");
  if (!x.is_floating_point()) {
    require_fits(op.name, min_val, x.dtype());
    require_fits(op.name, max_val, x.dtype());
  }
  return activate(op, {Formula::clamp, Formula::hardtanh_grad, hardtanh_slope}, x,
                  {2, min_val, max_val, "min", "max"}, site);
}

Tensor relu6(const Tensor& x, Site site) { return hardtanh(x, 0, 6, site); }

Tensor hardsigmoid(const Tensor& x, Site site) {
  static constexpr Op op{"hardsigmoid", "dx = g / 6 where |x| < 3, else 0"};
  return activate(op, {Formula::hardsigmoid, Formula::hardsigmoid_grad, hardsigmoid_slope}, x, {}, site);
}

Tensor hardswish(const Tensor& x, Site site) {
  static constexpr Op op{"hardswish", "dx = g * (x / 3 + 1 / 2) where |x| < 3, 0 below and g above"};
  return activate(op, {Formula::hardswish, Formula::hardswish_grad, hardswish_slope}, x, {}, site);
}

Tensor glu(const Tensor& x, std::int64_t dim, Site site) {
  require_floating("glu", x.dtype());
  const int axis = wrap_dim("glu", dim, x.dim());
  if (x.dim() == 0 || x.size(axis) % 2 != 0)
    fail("glu: dimension {} of {} cannot be halved; give it an even size", dim, x.shape());
  const std::int64_t half = x.size(axis) / 2;
  const std::vector<Tensor> halves = x.split({half, half}, axis, site);
  return mul(halves[0], sigmoid(halves[1], site), site);
}

}  // namespace reel
