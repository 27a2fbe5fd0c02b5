#include <cmath>

#include "ops/elementwise.hpp"
#include "ops/reducing.hpp"

namespace reel {

using namespace detail;

namespace {

/// x minus its mean. Taking one of the values off first keeps a large mean from rounding the differences
/// away, and gives exact zeros for constant data.
Tensor centered(const Tensor& x, const Dims& dims) {
  if (x.numel() == 0) return widened(x);
  Tensor first = x.detach();
  for (const std::int64_t dim : dims) first = first.narrow(dim, 0, 1);
  const Tensor near_zero = widened(x) - first;
  return near_zero - near_zero.mean(dims, true);
}

struct Spread {
  Spread(Call& call, const Dims& chosen, const VarianceOptions& options)
      : reducing(call, chosen, options.keepdim),
        dims(reducing.dims(call[0].rank())),
        freedom(std::max(static_cast<double>(reducing.count(call[0].shape())) - options.correction, 0.0)) {
    require_floating(call.name(), call[0].dtype());
    call.tell("correction", options.correction);
  }

  /// With size 1 in the reduced dimensions.
  Tensor variance(const Tensor& x) const { return centered(x, dims).square().sum(dims, true) / freedom; }

  Reducing reducing;
  Dims dims;
  double freedom;
};

/// With size 1 in the reduced dimensions.
Tensor kept_norm(const Tensor& x, double ord, const Dims& dims) {
  if (ord == 0) return (x != 0).sum(dims, {true, x.dtype()});
  if (ord == 2) return x.square().sum(dims, true).sqrt();
  if (std::isinf(ord) && x.numel() > 0) return ord > 0 ? x.abs().amax(dims, true) : x.abs().amin(dims, true);
  if (std::isinf(ord)) return x.sum(dims, true);
  return x.abs().pow(ord).sum(dims, true).pow(1 / ord);
}

/// dy/dx, for a norm y that broadcasts against x. It is 0 at the kinks, where x or y is.
Tensor norm_slope(const Tensor& x, const Tensor& y, double ord, const Dims& dims) {
  if (ord == 1) return sign(x);
  if (ord == 2) return where(y == 0, 0, x / where(y == 0, 1, y));
  if (std::isinf(ord)) {
    const Tensor is_extreme = (x.abs() == y) | isnan(x);
    return sign(x) * is_extreme / is_extreme.sum(dims, true);
  }
  const Tensor is_flat = (x == 0) | (y == 0);
  return where(is_flat, 0, sign(x) * (where(is_flat, 1, x.abs()) / where(is_flat, 1, y)).pow(ord - 1));
}

}  // namespace

Tensor var(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return var(x, dims, VarianceOptions{.keepdim = keepdim}, site);
}

Tensor var(const Tensor& x, const Dims& dims, const VarianceOptions& options, Site site) {
  static constexpr Op op{"var", "dx = g * 2 * (x - mean) / (N - correction)"};
  Call call(op, site, x);
  const Spread spread(call, dims, options);
  return call.result(spread.reducing.present(call.compose([&] { return spread.variance(x).to(x.dtype()); })),
                     [spread](const Tensor& g, const Input<0>& x) {
                       return spread.reducing.align(g, x.shape()) *
                              (centered(x, spread.dims) * 2 / spread.freedom);
                     });
}

Tensor std(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  return reel::std(x, dims, VarianceOptions{.keepdim = keepdim}, site);
}

Tensor std(const Tensor& x, const Dims& dims, const VarianceOptions& options, Site site) {
  static constexpr Op op{"std", "dx = g * (x - mean) / ((N - correction) * y), or 0 where y is 0"};
  Call call(op, site, x);
  const Spread spread(call, dims, options);
  return call.result(
      spread.reducing.present(call.compose([&] { return spread.variance(x).sqrt().to(x.dtype()); })),
      [spread](const Tensor& g, const Input<0>& x, const Output& y) {
        const Tensor per_unit = where(y == 0, 0, widened(g) / where(y == 0, 1, y));
        return spread.reducing.align(per_unit, x.shape()) * (centered(x, spread.dims) / spread.freedom);
      });
}

Tensor vector_norm(const Tensor& x, double ord, const Dims& dims, Flag keepdim, Site site) {
  static constexpr Op op = listed_op("vector_norm", "dx = g * sign(x) * (|x| / y)^(ord - 1)");
  Call call(op, site, x);
  require_floating(op.name, call[0].dtype());
  const Reducing reducing(call, dims, keepdim);
  call.tell("ord", ord);
  if ((ord < 0 || std::isinf(ord)) && reducing.count(x.shape()) == 0) {
    fail(
        "vector_norm: the norm of order {} of nothing, as in {}, has no value; name a dimension that is not "
        "empty",
        ord, x.shape());
  }
  return call.result(reducing.present(call.compose(
                         [&] { return kept_norm(widened(call.tensor(0)), ord, dims).to(call[0].dtype()); })),
                     [reducing, ord, dims](const Tensor& g, const Input<0>& x, const Output& y) {
                       if (ord == 0) return Tensor();  // a count has no slope
                       const Tensor exact = x.element_size() == 2 ? kept_norm(widened(x), ord, dims)
                                                                  : reducing.align(y, x.shape());
                       return reducing.align(g, x.shape()) * norm_slope(widened(x), exact, ord, dims);
                     });
}

Tensor norm(const Tensor& x, double ord, const Dims& dims, Flag keepdim, Site site) {
  return vector_norm(x, ord, dims, keepdim, site);
}

}  // namespace reel
