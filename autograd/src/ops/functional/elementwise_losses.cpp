// The losses that compare an input with a target element by element. They compute and sum in 32 bits or more.

#include "ops/elementwise.hpp"
#include "ops/functional/losses.hpp"
#include "reel/autograd/ops/functional/activations.hpp"

namespace reel {

using namespace detail;

namespace {

/// How the losses of a call on (input, target, ...) become its result, and its gradient becomes theirs.
class Reducer {
 public:
  Reducer(Call& call, Reduction reduction)
      : shape_(broadcast_shapes(call.name(), call[0].shape(), call[1].shape())),
        dtype_(promote_types(call[0].dtype(), call[1].dtype())),
        reduction_(reduction) {
    require_floating(call.name(), dtype_);
    if (reduction == Reduction::mean) divisor_ = shape_.numel();
    if (reduction == Reduction::batchmean && call[0].rank() > 0) divisor_ = call[0].size(0);
    if (reduction == Reduction::mean || reduction == Reduction::batchmean)
      call.tell("N", static_cast<double>(divisor_));
  }

  /// `x` in the type to compute in.
  Tensor wide(const Tensor& x) const { return x.to(compute_type(dtype_)); }

  /// The result for the losses that `compute` gives.
  template <class Compute>
  Array of(const Call& call, const Compute& compute) const {
    return call.compose([&] { return reduced(compute()); });
  }

  /// The result for a formula of the input, the target and `more`.
  template <std::same_as<Array>... Arrays>
  Array of(const Call& call, Formula formula, const Arrays&... more) const {
    const Array losses = call.allocate(shape_, compute_type(dtype_), image_format(call[0]));
    map_into(losses, formula, call[0], call[1], more...);
    return of(call, [&] { return Tensor(losses); });
  }

  /// The gradient of each element's loss.
  Tensor spread(const Tensor& g) const {
    return (divisor_ <= 1 ? wide(g) : wide(g) / divisor_).expand(shape_);
  }

 private:
  Tensor reduced(const Tensor& losses) const {
    if (reduction_ == Reduction::none) return losses.to(dtype_);
    return (divisor_ == 1 ? losses.sum() : losses.sum() / divisor_).to(dtype_);
  }

  Shape shape_;
  DType dtype_;
  Reduction reduction_;
  std::int64_t divisor_ = 1;
};

/// Ends the call of a loss of d = input - target alone, whose derivative is `slope(d)`.
template <class Slope>
Tensor loss_of_difference(Call& call, const Reducer& reducer, Array result, Slope slope) {
  const auto for_input = [reducer, slope](const Tensor& g, const Input<0>& x, const Input<1>& t) {
    return slope(reducer.wide(x) - reducer.wide(t)) * reducer.spread(g);
  };
  return call.result(
      std::move(result), for_input,
      [for_input](const Tensor& g, const Input<0>& x, const Input<1>& t) { return -for_input(g, x, t); });
}

Tensor huber(const Op& op, const Tensor& input, const Tensor& target, Reduction reduction, double delta,
             double divisor, Site site) {
  Call call(op, site, input, target);
  const Reducer reducer(call, reduction);
  call.tell("beta", delta);  // smooth_l1_loss's name for it
  call.tell("delta", delta);
  return loss_of_difference(call, reducer,
                            reducer.of(call, Formula::huber, number_array(delta), number_array(divisor)),
                            [delta, divisor](const Tensor& d) { return d.clamp(-delta, delta) / divisor; });
}

enum class MeanBy : std::uint8_t { count, weights };

/// Weighs and reduces the elements' losses, with ops that have their own gradients.
Tensor weighted(const Tensor& losses, const Tensor& weight, Reduction reduction, MeanBy mean_by, Site site) {
  const DType wide = compute_type(losses.dtype());
  const Tensor weights = weight.to(wide, site);
  Tensor result = mul(losses.to(wide, site), weights, site);
  if (reduction == Reduction::mean && mean_by == MeanBy::count) {
    result = result.mean({}, false, site);
  } else if (reduction != Reduction::none) {
    result = result.sum({}, false, site);
  }
  if (reduction == Reduction::mean && mean_by == MeanBy::weights)
    result = div(result, weights.sum({}, false, site), site);
  return result.to(losses.dtype(), site);
}

void check_regression(const char* op, const Tensor& input, const Tensor& weight, Reduction reduction) {
  refuse_batchmean(op, reduction);
  if (weight.defined() && weight.shape() != input.shape()) {
    fail("{}: the weight is {}; it must be {}, as the input is; expand it", op, weight.shape(),
         input.shape());
  }
}

void check_broadcasts(const char* op, const char* what, const Tensor& weight, const Shape& shape) {
  if (weight.defined() && !broadcasts_to(weight.shape(), shape))
    fail("{}: the {} {} does not broadcast to the input {}; reshape it", op, what, weight.shape(), shape);
}

void check_binary(const char* op, const Tensor& input, const Tensor& target, const Tensor& weight,
                  Reduction reduction) {
  refuse_batchmean(op, reduction);
  require_floating(op, input.dtype());
  require_floating(op, target.dtype());
  if (input.shape() != target.shape()) {
    fail("{}: the input is {} and the target {}; give them one shape, with squeeze or view", op,
         input.shape(), target.shape());
  }
  check_broadcasts(op, "weight", weight, input.shape());
}

}  // namespace

Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options, Site site) {
  static constexpr Op op =
      listed_op("mse_loss", "dx = g * 2 * (x - target), dtarget = g * 2 * (target - x), over N for the mean");
  check_regression(op.name, input, options.weight, options.reduction);
  if (options.weight.defined()) {
    return weighted(mse_loss(input, target, {Reduction::none}, site), options.weight, options.reduction,
                    MeanBy::weights, site);
  }
  Call call(op, site, input, target);
  const Reducer reducer(call, options.reduction);
  return loss_of_difference(call, reducer, reducer.of(call, Formula::squared_error),
                            [](const Tensor& d) { return 2 * d; });
}

Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options, Site site) {
  static constexpr Op op =
      listed_op("l1_loss", "dx = g * sign(x - target), dtarget = g * sign(target - x), over N for the mean");
  check_regression(op.name, input, options.weight, options.reduction);
  if (options.weight.defined()) {
    return weighted(l1_loss(input, target, {Reduction::none}, site), options.weight, options.reduction,
                    MeanBy::weights, site);
  }
  Call call(op, site, input, target);
  const Reducer reducer(call, options.reduction);
  return loss_of_difference(call, reducer,
                            reducer.of(call, [&] { return abs(reducer.wide(input) - reducer.wide(target)); }),
                            [](const Tensor& d) { return sign(d); });
}

Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const SmoothL1LossOptions& options,
                      Site site) {
  static constexpr Op op = listed_op("smooth_l1_loss",
                                     "dx = g * clamp((x - target) / beta, -1, 1), dtarget = g * "
                                     "clamp((target - x) / beta, -1, 1), over N for the mean");
  refuse_batchmean(op.name, options.reduction);
  if (!(options.beta >= 0)) fail("smooth_l1_loss: beta is {}; it must be 0 or more", options.beta);
  if (options.beta == 0) return l1_loss(input, target, {options.reduction}, site);
  return huber(op, input, target, options.reduction, options.beta, options.beta, site);
}

Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options, Site site) {
  static constexpr Op op = listed_op("huber_loss",
                                     "dx = g * clamp(x - target, -delta, delta), dtarget = g * clamp(target "
                                     "- x, -delta, delta), over N for the mean");
  check_regression(op.name, input, options.weight, options.reduction);
  if (!(options.delta > 0)) fail("huber_loss: delta is {}; it must be more than 0", options.delta);
  if (!options.weight.defined()) return huber(op, input, target, options.reduction, options.delta, 1, site);
  return weighted(huber(op, input, target, Reduction::none, options.delta, 1, site), options.weight,
                  options.reduction, MeanBy::count, site);
}

Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const BceOptions& options, Site site) {
  static constexpr Op op{
      "binary_cross_entropy",
      "dp = g * (p - target) / (p * (1 - p)), dtarget = g * log((1 - p) / p), over N for the mean"};
  if (modes.autocast.enabled) {
    fail(
        "binary_cross_entropy: it is unsafe under autocast, since its gradient can overflow 16 bits; drop "
        "the sigmoid and use binary_cross_entropy_with_logits (nn::BCEWithLogitsLoss), or compute it in "
        "float32 "
        "with autocast off");
  }
  check_binary(op.name, input, target, options.weight, options.reduction);
  if (options.weight.defined()) {
    return weighted(binary_cross_entropy(input, target, {.reduction = Reduction::none}, site), options.weight,
                    options.reduction, MeanBy::count, site);
  }
  Call call(op, site, input, target);
  call.backend().check_probabilities(op.name, "input", call[0]);
  call.backend().check_probabilities(op.name, "target", call[1]);
  const Reducer reducer(call, options.reduction);
  return call.result(
      reducer.of(call, Formula::bce),
      [reducer](const Tensor& g, const Input<0>& input, const Input<1>& t) {
        const Tensor p = reducer.wide(input);
        return needs_plain_formula() ? reducer.spread(g) * (p - t) / ((1 - p) * p).clamp_min(1e-12)
                                     : fused_gradient(Formula::bce_grad, reducer.spread(g), p, t);
      },
      [reducer](const Tensor& g, const Input<0>& input) {
        const Tensor p = reducer.wide(input);
        return reducer.spread(g) * (log1p(-p) - log(p));
      });
}

Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BceWithLogitsOptions& options, Site site) {
  static constexpr Op op =
      listed_op("binary_cross_entropy_with_logits",
                "dx = g * ((1 - target) * sigmoid(x) - pos_weight * target * sigmoid(-x)), dtarget = g * "
                "(logsigmoid(-x) - pos_weight * logsigmoid(x)), dpos_weight = -g * target * logsigmoid(x), "
                "over N for the mean");
  check_binary(op.name, logits, target, options.weight, options.reduction);
  check_broadcasts(op.name, "pos_weight", options.pos_weight, logits.shape());
  if (options.weight.defined()) {
    const BceWithLogitsOptions each{.reduction = Reduction::none, .pos_weight = options.pos_weight};
    return weighted(binary_cross_entropy_with_logits(logits, target, each, site), options.weight,
                    options.reduction, MeanBy::count, site);
  }
  Call call(op, site, logits, target, options.pos_weight);
  const Reducer reducer(call, options.reduction);
  const auto or_one = [](const Tensor& weight) {
    return weight.defined() ? weight : Tensor(number_array(1));
  };
  return call.result(
      reducer.of(call, Formula::bce_logits, or_one(options.pos_weight).array()),
      [reducer, or_one](const Tensor& g, const Input<0>& input, const Input<1>& labels,
                        const Input<2>& weight) {
        if (!needs_plain_formula())
          return fused_gradient(Formula::bce_logits_grad, reducer.spread(g), input, labels, or_one(weight));
        const Tensor x = reducer.wide(input);
        const Tensor t = reducer.wide(labels);
        return reducer.spread(g) * ((1 - t) * sigmoid(x) - or_one(weight) * t * sigmoid(-x));
      },
      [reducer, or_one](const Tensor& g, const Input<0>& input, const Input<2>& weight) {
        const Tensor x = reducer.wide(input);
        return reducer.spread(g) * ((1 - or_one(weight)) * logsigmoid(x) - x);
      },
      [reducer](const Tensor& g, const Input<0>& x, const Input<1>& t) {
        return reducer.spread(g) * -t * logsigmoid(reducer.wide(x));
      });
}

Tensor kl_div(const Tensor& input, const Tensor& target, const KlDivOptions& options, Site site) {
  static constexpr Op op =
      listed_op("kl_div", "dx = -g * target, dtarget = g * (log(target) + 1 - x), over N for a mean");
  Call call(op, site, input, target);
  require_floating(op.name, call[0].dtype());
  require_floating(op.name, call[1].dtype());
  const Reducer reducer(call, options.reduction);
  const bool is_log = options.log_target;
  const auto losses = [&] {
    const Tensor t = reducer.wide(target);
    const Tensor x = reducer.wide(input);
    return is_log ? exp(t) * (t - x) : t * (log(where(t == 0, 1, t)) - x);
  };
  return call.result(
      reducer.of(call, losses),
      [reducer, is_log](const Tensor& g, const Input<1>& t) {
        return reducer.spread(g) * -(is_log ? exp(reducer.wide(t)) : reducer.wide(t));
      },
      [reducer, is_log](const Tensor& g, const Input<0>& x, const Input<1>& given) {
        const Tensor t = reducer.wide(given);
        // At 0 the true slope is infinite. Leaving the log out there keeps NaN from a softmax that
        // underflowed.
        return reducer.spread(g) * (is_log ? exp(t) * (t + 1 - x) : log(where(t == 0, 1, t)) + 1 - x);
      });
}

}  // namespace reel
