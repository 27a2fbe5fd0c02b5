#include "ops/elementwise.hpp"
#include "ops/reducing.hpp"

namespace reel {

using namespace detail;

namespace {

/// The input as the `dtype` option has it. Widening needs no copy: the kernels do that as they read.
Array converted(const Array& in, DType dtype) {
  const bool loses_nothing = promote_types(in.dtype(), dtype) == dtype && element_size(dtype) != 2;
  return loses_nothing ? in : kernels::as_dtype(in, dtype);
}

/// The dtype of a sum or a product. Autocast only has to choose it, since widening needs no copy.
DType total_dtype(const Op& op, const Tensor& x, std::optional<DType> asked) {
  return asked.value_or(x.defined() && x.is_floating_point() ? autocast_dtype(op.autocast, x.dtype())
                                                             : int64);
}

/// For each element of the rows [..., n], the product of those before it. Doubling the reach at each step
/// takes log n multiplications, and no division, so derivatives of every order are right at zeros.
Tensor products_before(const Tensor& rows) {
  const std::int64_t length = rows.size(-1);
  const auto shifted = [&](const Tensor& x, std::int64_t by) {
    return cat({ones_like(x.narrow(-1, 0, by)), x.narrow(-1, 0, length - by)}, -1);
  };
  Tensor products = shifted(rows, 1);
  for (std::int64_t reach = 1; reach < length - 1; reach *= 2) products = products * shifted(products, reach);
  return products;
}

/// For each element, the product of the others that are reduced with it.
Tensor product_of_others(const Tensor& x, const Reducing& reducing) {
  if (x.numel() == 0 || x.dim() == 0) return ones_like(x);
  const Dims reduced = reducing.dims(x.dim());
  if (!needs_plain_formula()) {
    const Tensor is_zero = x == 0;
    const Tensor safe = where(is_zero, 1, x);
    return where(is_zero.sum(reduced, keepdim) == is_zero, safe.prod(reduced, keepdim) / safe, 0);
  }
  Tensor moved = x;
  for (int i = 0; i < reduced.size(); ++i) moved = moved.movedim(reduced[i] - i, -1);
  const Tensor rows = moved.flatten(x.dim() - reduced.size());
  Tensor others = (products_before(rows) * products_before(rows.flip(-1)).flip(-1)).reshape(moved.shape());
  for (int i = reduced.size() - 1; i >= 0; --i) others = others.movedim(-1, reduced[i] - i);
  return others;
}

constexpr Op all_op{"all"};
constexpr Op any_op{"any"};

/// Every element is true where the product of their truths is, and some element where the sum is.
Tensor reduce_truth(const Op& op, kernels::Reduction reduction, const Tensor& x, const Dims& dims,
                    bool keepdim, Site site) {
  Call call(op, site, x);
  const Reducing reducing(call, dims, keepdim);
  const Array truth = reducing.run(reduction, kernels::as_dtype(call[0], bool_), bool_);
  return call.result(x.dtype() == uint8 ? kernels::as_dtype(truth, uint8) : truth);
}

Tensor truth_of_each(const Tensor& x, Site site) {
  return ne(x, 0, site).to(x.dtype() == uint8 ? uint8 : bool_, site);
}

Tensor without_nan(const Tensor& x, Site site) {
  return x.is_floating_point() ? where(isnan(x, site), 0, x, site) : x;
}

}  // namespace

Tensor sum(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return sum(x, dims, ReduceOptions{.keepdim = keepdim}, site);
}
Tensor sum(const Tensor& x, DType dtype, Site site) {
  return sum(x, {}, ReduceOptions{.dtype = dtype}, site);
}

Tensor sum(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site) {
  static constexpr Op op = listed_op("sum", "dx = g, for each of the N inputs");
  const DType dtype = total_dtype(op, x, options.dtype);
  const AutocastOff reads_as_it_is;
  Call call(op, site, x);
  const Reducing reducing(call, dims, options.keepdim);
  return call.result(reducing.run(kernels::Reduction::sum, converted(call[0], dtype), dtype),
                     [reducing](const Tensor& g, const InputShape& shape) {
                       return reducing.align(g, shape).expand(shape);
                     });
}

Tensor sum_to_size(const Tensor& x, const Shape& shape, Site site) {
  static constexpr Op op = listed_op("sum_to_size", "dx = g, for each of the N inputs");
  const AutocastOff sums_nothing(x.defined() && x.shape() == shape);
  Call call(op, site, x);
  if (!broadcasts_to(shape, call[0].shape()))
    fail("sum_to_size: {} does not broadcast to the tensor's {}; give a shape that does", shape, x.shape());
  Array out = call.allocate(shape, x.is_floating_point() ? call[0].dtype() : int64);
  Array aligned = out;
  while (aligned.rank() < x.dim()) aligned = aligned.unsqueeze(0);
  call.backend().reduce(kernels::Reduction::sum, aligned, call[0]);
  return call.result(std::move(out),
                     [](const Tensor& g, const InputShape& input_shape) { return g.expand(input_shape); });
}

Tensor mean(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return mean(x, dims, ReduceOptions{.keepdim = keepdim}, site);
}
Tensor mean(const Tensor& x, DType dtype, Site site) {
  return mean(x, {}, ReduceOptions{.dtype = dtype}, site);
}

Tensor mean(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site) {
  static constexpr Op op{"mean", "dx = g / N, for each of the N inputs"};
  Call call(op, site, x);
  const DType dtype = options.dtype.value_or(call[0].dtype());
  if (!is_floating_point(dtype)) {
    fail("mean: a mean of {} is no {} itself; convert with to(float32), or pass a floating-point dtype",
         dtype, dtype);
  }
  const Reducing reducing(call, dims, options.keepdim);
  return call.result(reducing.run(kernels::Reduction::mean, converted(call[0], dtype), dtype),
                     [reducing](const Tensor& g, const InputShape& shape) {
                       // With no inputs, 0 / 0 would reach a second derivative.
                       const std::int64_t count = std::max<std::int64_t>(reducing.count(shape), 1);
                       return (reducing.align(g, shape) / count).expand(shape);
                     });
}

Tensor mean_out(const Tensor& out, const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return mean_out(out, x, dims, ReduceOptions{.keepdim = keepdim}, site);
}

Tensor mean_out(const Tensor& out, const Tensor& x, const Dims& dims, const ReduceOptions& options,
                Site site) {
  if (modes.grad_enabled && (x.requires_grad() || out.requires_grad())) {
    fail(
        "mean: `out` has no gradient, and a tensor here requires one; use the result, or call it under "
        "NoGrad");
  }
  if (!out.is_floating_point() || options.dtype.value_or(out.dtype()) != out.dtype()) {
    fail("mean: `out` is {}, and the result {}; give it the result's dtype", out.dtype(),
         options.dtype.value_or(x.dtype()));
  }
  const Tensor result =
      mean(x, dims, {options.keepdim, x.is_floating_point() ? out.dtype() : options.dtype}, site);
  if (out.shape() == result.shape()) return out.copy_(result, site);
  if (out.numel() > 0)
    fail("mean: `out` is {}, and the result {}; give it that shape, or make it empty", out.shape(),
         result.shape());
  out.set_data(result);
  return out;
}

Tensor nansum(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return nansum(x, dims, ReduceOptions{.keepdim = keepdim}, site);
}

Tensor nansum(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site) {
  const AutocastOff follows_input;
  return sum(without_nan(x, site), dims, options, site);
}

Tensor nanmean(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return nanmean(x, dims, ReduceOptions{.keepdim = keepdim}, site);
}

Tensor nanmean(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site) {
  const DType dtype = options.dtype.value_or(x.dtype());
  require_floating("nanmean", x.dtype());
  require_floating("nanmean", dtype);
  const Tensor total = nansum(x, dims, {options.keepdim, compute_type(dtype)}, site);
  return div(total, sum(eq(x, x, site), dims, options.keepdim, site), site).to(dtype, site);
}

Tensor masked_mean(const Tensor& x, const Tensor& mask, const Dims& dims, Flag keepdim, Site site) {
  require_floating("masked_mean", x.dtype());
  if (!broadcasts_to(mask.shape(), x.shape())) {
    fail("masked_mean: the mask {} does not broadcast to {}; add dimensions to it with unsqueeze",
         mask.shape(), x.shape());
  }
  // `where`, not a product: what is masked out may be NaN.
  const Tensor counted = mask.to(bool_, site).expand(x.shape(), site);
  const Tensor total = sum(where(counted, x, 0, site), dims, {keepdim, compute_type(x.dtype())}, site);
  return div(total, sum(counted, dims, keepdim, site).clamp_min(1, site), site).to(x.dtype(), site);
}

Tensor prod(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return prod(x, dims, ReduceOptions{.keepdim = keepdim}, site);
}

Tensor prod(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site) {
  static constexpr Op op = listed_op("prod", "dx = g * the product of the other inputs");
  const DType dtype = total_dtype(op, x, options.dtype);
  const AutocastOff reads_as_it_is;
  Call call(op, site, x);
  const Reducing reducing(call, dims, options.keepdim);
  return call.result(reducing.run(kernels::Reduction::prod, converted(call[0], dtype), dtype),
                     [reducing](const Tensor& g, const Input<0>& x) {
                       return reducing.align(g, x.shape()) *
                              product_of_others(x.to(compute_type(promote_types(x.dtype(), g.dtype()))),
                                                reducing);
                     });
}

Tensor cumsum(const Tensor& x, std::int64_t dim, std::optional<DType> dtype, Site site) {
  static constexpr Op op = listed_op("cumsum", "dx = the sum of g from this place on");
  const DType total = total_dtype(op, x, dtype);
  const AutocastOff reads_as_it_is;
  Call call(op, site, x);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  Array out = call.allocate(x.shape(), total);
  call.backend().cumsum(at_least_1d(out), at_least_1d(converted(call[0], out.dtype())), axis);
  return call.result(std::move(out),
                     [axis](const Tensor& g) { return g.flip(axis).cumsum(axis).flip(axis); });
}

Tensor logsumexp(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  static constexpr Op op = listed_op("logsumexp", "dx = g * exp(x - y)");
  Call call(op, site, x);
  const Reducing reducing(call, dims, keepdim);
  // The largest is taken off first, so that no exp overflows.
  const auto kept = [dims](const Tensor& values) {
    const Tensor shift =
        values.numel() == 0 ? tensor(0.0) : nan_to_num(values.detach().amax(dims, true), {0, 0, 0});
    return log(exp(values - shift).sum(dims, true)) + shift;
  };
  const DType dtype = x.is_floating_point() ? call[0].dtype() : float32;
  return call.result(
      reducing.present(call.compose([&] { return kept(call.tensor(0).to(compute_type(dtype))).to(dtype); })),
      [reducing, kept](const Tensor& g, const Input<0>& x, const Output& y) {
        const Tensor exact = x.element_size() == 2 ? kept(widened(x)) : reducing.align(y, x.shape());
        return reducing.align(g, x.shape()) * exp(widened(x) - exact);
      });
}

Tensor all(const Tensor& x, Site site) {
  return reduce_truth(all_op, kernels::Reduction::prod, x, {}, false, site);
}
Tensor any(const Tensor& x, Site site) {
  return reduce_truth(any_op, kernels::Reduction::sum, x, {}, false, site);
}

Tensor all(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return dims.empty() ? truth_of_each(x, site)
                      : reduce_truth(all_op, kernels::Reduction::prod, x, dims, keepdim, site);
}

Tensor any(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return dims.empty() ? truth_of_each(x, site)
                      : reduce_truth(any_op, kernels::Reduction::sum, x, dims, keepdim, site);
}

}  // namespace reel
