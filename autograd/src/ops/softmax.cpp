// Softmax, and the loss that is built on it.

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "ops/functional/losses.hpp"
#include "reel/autograd/ops/creation.hpp"

namespace reel {

using namespace detail;

namespace {

Array softmax_along(const Call& call, std::int64_t dim, bool take_log) {
  require_floating(call.name(), call[0].dtype());
  const int axis = wrap_dim(call.name(), dim, call[0].rank());
  const int last = std::max(call[0].rank() - 1, 0);
  const Array rows = call[0].transpose(axis, last);
  const Array out = call.allocate(rows.shape(), rows.dtype());
  call.backend().softmax(at_least_1d(out), at_least_1d(rows), take_log);
  return kernels::as_dense(out.transpose(axis, last), out.dtype());
}

Tensor cross_entropy_gradient(const Tensor& row_grads, const Tensor& logits, const Tensor& labels,
                              const Tensor& log_sums, std::int64_t ignore_index) {
  if (needs_plain_formula()) {
    const Tensor column = labels.unsqueeze(1);
    const Tensor one_hot = (arange(logits.size(1), {.device = logits.device()}) == column).to(logits.dtype());
    return where(column == ignore_index, 0, (logits.softmax(1) - one_hot) * row_grads.unsqueeze(-1));
  }
  Array grad = Array::empty(logits.shape(), logits.dtype(), logits.device());
  kernels::backend(grad).cross_entropy_grad(grad, row_grads.array().expand(labels.shape()), log_sums.array(),
                                            logits.array(), labels.array(), ignore_index);
  return Tensor(std::move(grad));
}

/// For logits [N, C] and labels [N].
Tensor cross_entropy_of_rows(const Tensor& logits, const Tensor& labels, const CrossEntropyOptions& options,
                             Site site) {
  static constexpr Op op =
      listed_op("cross_entropy", "dlogits = g * (softmax(logits) - one_hot(label)), over N for the mean");
  Call call(op, site, logits, labels);
  if (is_observed() && options.reduction == Reduction::mean)
    call.tell("N", call.quietly([&] { return (labels != options.ignore_index).sum().item<double>(); }));
  const DType wide = compute_type(logits.dtype());
  Array loss = call.allocate(labels.shape(), wide);
  const Array log_sums = call.allocate(labels.shape(), wide);
  call.backend().cross_entropy(loss, log_sums, call[0], call[1], options.ignore_index);

  const auto total = [&](const Array& rows) {
    const Array sum = call.allocate({}, wide);
    call.backend().reduce(kernels::Reduction::sum, sum.unsqueeze(0), rows);
    return sum;
  };
  if (options.reduction != Reduction::none) loss = total(loss);
  Array count;
  if (options.reduction == Reduction::mean) {
    const Array counted = call.allocate(labels.shape(), wide);
    const Array ignored = number_array(options.ignore_index);
    const Array* const compared[] = {&call[1], &ignored};
    call.backend().map(Formula::ne, int64, counted, compared);
    count = total(counted);
    map_into(loss, Formula::div, loss, count);
  }
  call.keep(log_sums);
  call.keep(count);
  return call.result(
      kernels::as_dtype(loss, call[0].dtype()),
      [ignore_index = options.ignore_index](const Tensor& g, const Input<0>& logits, const Input<1>& labels,
                                            const Kept<0>& log_sums, const Kept<1>& count) {
        return cross_entropy_gradient(count.defined() ? g / count : g, logits, labels, log_sums,
                                      ignore_index);
      });
}

/// Weights, smoothing and soft targets, from ops that have their own gradients. The logits are [N, C].
Tensor general_cross_entropy(const Tensor& logits, const Tensor& target, const CrossEntropyOptions& options,
                             Site site) {
  const DType wide = compute_type(logits.dtype());
  const auto classes = static_cast<double>(logits.size(1));
  const double smoothing = options.label_smoothing;
  const Tensor weight = options.weight.defined() ? options.weight.to(wide, site)
                                                 : ones(logits.size(1), {wide, logits.device()}, site);
  const auto weighted_surprises = [&] {
    return mul(logits.log_softmax(1, wide, site), weight.neg(site), site);
  };

  Tensor losses;
  Tensor count = tensor(target.size(0), {wide}, site);
  if (target.is_floating_point()) {
    const Tensor smoothed = add(mul(target.to(wide, site), 1 - smoothing, site), smoothing / classes, site);
    losses = mul(weighted_surprises(), smoothed, site).sum(1, false, site);
  } else {
    losses =
        cross_entropy_of_rows(logits.to(wide, site), target,
                              {.ignore_index = options.ignore_index, .reduction = Reduction::none}, site);
    const Tensor labels = target.to(int64, site);
    const Tensor counted = ne(labels, options.ignore_index, site);
    const Tensor label_weights =
        where(counted, weight.index_select(0, where(counted, labels, 0, site), site), 0, site);
    losses = mul(losses, label_weights, site);
    if (smoothing > 0) {
      const Tensor uniform = where(counted, weighted_surprises().sum(1, false, site), 0, site);
      losses = add(mul(losses, 1 - smoothing, site), uniform, smoothing / classes, site);
    }
    count = label_weights.sum({}, false, site);
  }
  if (options.reduction != Reduction::none) losses = losses.sum({}, false, site);
  if (options.reduction == Reduction::mean) losses = div(losses, count, site);
  return losses.to(autocast_dtype(class_of("cross_entropy"), logits.dtype()), site);
}

void check_cross_entropy(const Tensor& logits, const Tensor& target, const Shape& label_shape,
                         const CrossEntropyOptions& options) {
  const std::int64_t classes = logits.size(logits.dim() == 1 ? 0 : 1);
  const bool are_labels =
      (target.dtype() == int64 || target.dtype() == uint8) && target.shape() == label_shape;
  const bool are_probabilities = target.is_floating_point() && target.shape() == logits.shape();
  if (!are_labels && !are_probabilities) {
    fail(
        "cross_entropy: logits {} need int64 labels {}, or probabilities of their own shape, not {} {}; "
        "convert or reshape the target",
        logits.shape(), label_shape, target.dtype(), target.shape());
  }
  if (are_probabilities && options.ignore_index >= 0)
    fail("cross_entropy: ignore_index is for labels, and the target is probabilities; leave it out");
  check_class_weights("cross_entropy", options.weight, classes);
  refuse_batchmean("cross_entropy", options.reduction);
  if (!(options.label_smoothing >= 0) || options.label_smoothing > 1)
    fail("cross_entropy: label_smoothing is {}; it must be from 0 to 1", options.label_smoothing);
}

}  // namespace

Tensor softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype, Site site) {
  static constexpr Op op = listed_op("softmax", "dx = y * (g - sum(g * y))");
  const Tensor input = dtype ? x.to(*dtype, site) : x;
  const AutocastOff as_asked(dtype.has_value());
  Call call(op, site, input);
  return call.result(softmax_along(call, dim, false), [dim](const Tensor& g, const Output& y) {
    return y * (widened(g) - (widened(g) * y).sum(dim, keepdim));
  });
}

Tensor log_softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype, Site site) {
  static constexpr Op op = listed_op("log_softmax", "dx = g - exp(y) * sum(g)");
  const Tensor input = dtype ? x.to(*dtype, site) : x;
  const AutocastOff as_asked(dtype.has_value());
  Call call(op, site, input);
  return call.result(softmax_along(call, dim, true), [dim](const Tensor& g, const Output& y) {
    return g - exp(widened(y)) * widened(g).sum(dim, keepdim);
  });
}

Tensor cross_entropy(const Tensor& logits, const Tensor& target, const CrossEntropyOptions& options,
                     Site site) {
  require_floating("cross_entropy", logits.dtype());
  if (logits.dim() == 0) fail("cross_entropy: the logits are 0-d; give them a dimension of classes");
  const int class_dim = logits.dim() == 1 ? 0 : 1;
  Shape label_shape = logits.shape();
  label_shape.erase(class_dim);
  const bool is_boxed_label = logits.dim() == 1 && !target.is_floating_point() && target.shape() == Shape(1);
  check_cross_entropy(logits, target, is_boxed_label ? Shape(1) : label_shape, options);

  const bool is_plain =
      !target.is_floating_point() && !options.weight.defined() && options.label_smoothing == 0;
  const auto of_rows = is_plain ? cross_entropy_of_rows : general_cross_entropy;
  if (logits.dim() == 2) return of_rows(logits, target, options, site);
  const auto as_rows = [&](const Tensor& x) {
    return x.movedim(class_dim, -1, site).reshape({label_shape.numel(), logits.size(class_dim)}, site);
  };
  const Tensor loss = of_rows(
      as_rows(logits), target.is_floating_point() ? as_rows(target) : target.reshape(target.numel(), site),
      options, site);
  return options.reduction == Reduction::none ? loss.view(label_shape, site) : loss;
}

}  // namespace reel
