#include "ops/elementwise.hpp"
#include "ops/reducing.hpp"

namespace reel {

using namespace detail;
using kernels::Extreme;

namespace {

void require_candidates(const char* op, const Reducing& reducing, const Shape& shape) {
  if (reducing.count(shape) == 0)
    fail("{}: there is nothing to choose from in {}; name a dimension that is not empty", op, shape);
}

Tensor extreme_value(const Op& op, kernels::Reduction reduction, const Tensor& x, const Dims& dims,
                     bool keepdim, Site site) {
  Call call(op, site, x);
  const Reducing reducing(call, dims, keepdim);
  require_candidates(op.name, reducing, x.shape());
  return call.result(reducing.run(reduction, call[0], x.dtype()), [reducing](const Tensor& g,
                                                                             const Input<0>& x,
                                                                             const Output& y) {
    const Tensor is_extreme = (x == reducing.align(y, x.shape())) | isnan(x);
    return where(is_extreme, reducing.align(g, x.shape()) / is_extreme.sum(reducing.dims(x.dim()), true), 0);
  });
}

/// With size 1 in the reduced dimensions.
Array places_of_extremes(const Call& call, Extreme extreme, const Reducing& reducing,
                         std::optional<Dim> dim) {
  const Array& x = call[0];
  require_candidates(call.name(), reducing, x.shape());
  Array places = reducing.allocate(x, int64);
  if (dim && x.rank() > 0) {
    call.backend().arg_extreme(extreme, places, x, wrap_dim(call.name(), *dim, x.rank()));
  } else {
    call.backend().arg_extreme(extreme, places.try_view(1), reshaped(x, x.numel()), 0);
  }
  return places;
}

Tensor place_of_extreme(const Op& op, Extreme extreme, const Tensor& x, std::optional<Dim> dim, bool keepdim,
                        Site site) {
  Call call(op, site, x);
  if (call[0].dtype() == bool_) fail("{}: it does not take bools; convert them with to(uint8)", op.name);
  const Reducing reducing(call, dim ? Dims(dim->value) : Dims(), keepdim);
  return call.result(reducing.present(places_of_extremes(call, extreme, reducing, dim)));
}

/// Ends a call whose result is input 0 at `places` along `axis`. `present` may drop that dimension.
template <class Present>
ValuesAndIndices take_places(Call& call, int axis, const Array& places, const Present& present) {
  const Array values = call.allocate(places.shape(), call[0].dtype());
  call.backend().gather(at_least_1d(values), at_least_1d(call[0]), axis, at_least_1d(places));
  call.keep(places);
  const auto gradient = [axis](const Tensor& g, const Kept<0>& index, const InputShape& shape) {
    return zeros(shape, {g.dtype(), g.device()}).scatter_add_(axis, index, g.reshape(index.shape()));
  };
  return {call.result(present(values), gradient), Tensor(present(places))};
}

ValuesAndIndices extreme_along(const Op& op, Extreme extreme, const Tensor& x, Dim dim, bool keepdim,
                               Site site) {
  Call call(op, site, x);
  const Reducing reducing(call, dim.value, keepdim);
  return take_places(call, wrap_dim(op.name, dim, x.dim()), places_of_extremes(call, extreme, reducing, dim),
                     [&](const Array& kept) { return reducing.present(kept); });
}

/// The first k places in order along `axis`, or all.
Array order_along(const Call& call, int axis, Extreme first, std::optional<std::int64_t> k) {
  const int last = std::max(call[0].rank() - 1, 0);
  const Array rows = at_least_1d(call[0]).transpose(axis, last);
  Shape shape = rows.shape();
  if (k && (*k < 0 || *k > shape[last])) {
    fail("{}: k is {}, and dimension {} of {} has {} elements; keep it within that", call.name(), *k, axis,
         call[0].shape(), shape[last]);
  }
  shape[last] = k.value_or(shape[last]);
  const Array order = call.allocate(shape, int64);
  call.backend().sort_order(first, order, rows);
  return call[0].rank() == 0 && order.numel() == 1 ? order.select(0, 0)
                                                   : kernels::as_dense(order.transpose(axis, last), int64);
}

ValuesAndIndices in_order(const Op& op, const Tensor& x, Dim dim, bool largest_first,
                          std::optional<std::int64_t> k, Site site) {
  Call call(op, site, x);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  return take_places(call, axis, order_along(call, axis, largest_first ? Extreme::max : Extreme::min, k),
                     [](const Array& array) { return array; });
}

}  // namespace

Tensor amax(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  static constexpr Op op{"amax", "dx = g, shared among the inputs that equal y"};
  return extreme_value(op, kernels::Reduction::max, x, dims, keepdim, site);
}

Tensor max(const Tensor& x, Site site) { return amax(x, {}, false, site); }
Tensor max(const Tensor& a, const Tensor& b, Site site) { return maximum(a, b, site); }

ValuesAndIndices max(const Tensor& x, Dim dim, Flag keepdim, Site site) {
  static constexpr Op op{"max", "dx = g at the first maximum, 0 elsewhere"};
  return extreme_along(op, Extreme::max, x, dim, keepdim, site);
}

Tensor amin(const Tensor& x, const Dims& dims, Flag keepdim, Site site) {
  static constexpr Op op{"amin", "dx = g, shared among the inputs that equal y"};
  return extreme_value(op, kernels::Reduction::min, x, dims, keepdim, site);
}

Tensor min(const Tensor& x, Site site) { return amin(x, {}, false, site); }
Tensor min(const Tensor& a, const Tensor& b, Site site) { return minimum(a, b, site); }

ValuesAndIndices min(const Tensor& x, Dim dim, Flag keepdim, Site site) {
  static constexpr Op op{"min", "dx = g at the first minimum, 0 elsewhere"};
  return extreme_along(op, Extreme::min, x, dim, keepdim, site);
}

Tensor argmax(const Tensor& x, std::optional<Dim> dim, Flag keepdim, Site site) {
  static constexpr Op op{"argmax"};
  return place_of_extreme(op, Extreme::max, x, dim, keepdim, site);
}

Tensor argmin(const Tensor& x, std::optional<Dim> dim, Flag keepdim, Site site) {
  static constexpr Op op{"argmin"};
  return place_of_extreme(op, Extreme::min, x, dim, keepdim, site);
}

ValuesAndIndices sort(const Tensor& x, Dim dim, Flag descending, Site site) {
  static constexpr Op op{"sort", "dx = g, back in the order of x"};
  return in_order(op, x, dim, descending, {}, site);
}

ValuesAndIndices topk(const Tensor& x, std::int64_t k, Dim dim, Flag largest, Site site) {
  static constexpr Op op{"topk", "dx = g at the chosen places, 0 elsewhere"};
  return in_order(op, x, dim, largest, k, site);
}

Tensor argsort(const Tensor& x, Dim dim, Flag descending, Site site) {
  static constexpr Op op{"argsort"};
  Call call(op, site, x);
  return call.result(order_along(call, wrap_dim(op.name, dim, call[0].rank()),
                                 descending ? Extreme::max : Extreme::min, {}));
}

}  // namespace reel
