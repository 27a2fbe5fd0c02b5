#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "tape/tensor_state.hpp"

namespace reel {

using namespace detail;

namespace {

Array index_list(const char* op, const Array& index) {
  require_indices(op, index.dtype());
  if (index.rank() > 1)
    fail("{}: the index has the shape {}; flatten it to one dimension", op, index.shape());
  return at_least_1d(index);
}

/// Input 0 for a kernel to write into: its own memory if the op is in place and that is safe, else a copy.
/// The kernel is to put so many elements there.
Array writable_first_input(Call& call, std::int64_t count, kernels::Write write) {
  const Array& x = call[0];
  const bool is_apart =
      x.is_contiguous() && call[1].storage() != x.storage() && call[2].storage() != x.storage();
  const Array* own = is_apart ? call.direct_destination(x.shape(), x.dtype(), false) : nullptr;
  if (own) call.moves((write == kernels::Write::add ? 3 : 2) * count, x.dtype());
  return own ? *own : kernels::copy_of(x, x.dtype());
}

/// For a call on (x, index, source).
Array put_slices(Call& call, int axis, kernels::Write write, Scalar alpha = 1) {
  const Array places = index_list(call.name(), call[1]);
  require_same_dtype(call, {2});
  Array slices = at_least_1d(call[2]);
  Shape wanted = at_least_1d(call[0]).shape();
  wanted[axis] = places.numel();
  if (slices.shape() != wanted) {
    fail("{}: for {} and {} indices along dimension {}, the source must be {}, not {}", call.name(),
         call[0].shape(), places.numel(), axis, wanted, call[2].shape());
  }
  if (alpha.to<double>() != 1) {
    const Array scaled = Array::empty_like(slices);
    map_into(scaled, Formula::mul, slices, number_array(alpha));
    slices = scaled;
  }
  Array out = writable_first_input(call, slices.numel(), write);
  call.backend().index_put(at_least_1d(out), slices, axis, places, write);
  return out;
}

/// The index must have the tensor's rank, and nowhere be larger, but along `free_dim`.
void check_index_fits(const Call& call, int input, int free_dim) {
  const Shape index = at_least_1d(call[1]).shape();
  const Shape shape = at_least_1d(call[input]).shape();
  bool fits = index.size() == shape.size();
  for (int dim = 0; fits && dim < shape.size(); ++dim) fits = dim == free_dim || index[dim] <= shape[dim];
  if (!fits) {
    fail("{}: the index {} does not fit {}; give it as many dimensions, and no larger sizes", call.name(),
         call[1].shape(), call[input].shape());
  }
}

/// For a call on (x, index, source).
Array scattered(Call& call, int axis, kernels::Write write) {
  const bool is_number = call.tensor(2).state().is_number;
  if (is_number) {
    require_fits(call.name(), number_of(call.tensor(2)), call[0].dtype());
  } else {
    require_same_dtype(call, {2});
  }
  if (call[1].numel() == 0) return writable_first_input(call, 0, write);
  require_indices(call.name(), call[1].dtype());
  check_index_fits(call, 0, axis);
  if (!is_number) check_index_fits(call, 2, -1);
  const Array index = at_least_1d(call[1]);
  const Array source = at_least_1d(kernels::as_dtype(call[2], call[0].dtype()));
  Array out = writable_first_input(call, index.numel(), write);
  call.backend().scatter(at_least_1d(out),
                         is_number ? source.expand(index.shape())
                                   : source.as_strided(index.shape(), source.strides(), source.offset()),
                         axis, index, write);
  return out;
}

/// The gradient of a scatter's source, of which the index may have used only a corner.
Tensor source_gradient(const Tensor& g, int axis, const Tensor& index, const Shape& shape) {
  if (index.numel() == 0) return zeros(shape, {g.dtype(), g.device()});
  const Tensor used = g.gather(axis, index);
  if (used.numel() == shape.numel()) return used.reshape(shape);
  Tensor whole = zeros(shape, {g.dtype(), g.device()});
  Tensor corner = whole;
  for (int dim = 0; dim < shape.size(); ++dim)
    corner = corner.narrow(dim, 0, index.dim() == 0 ? 1 : index.size(dim));
  corner.copy_(used);
  return whole;
}

/// The row-major places of what is not 0. Their number has to be read on the host.
Tensor flat_nonzero(const Tensor& x, Site site) {
  static constexpr Op op{"nonzero"};
  Call call(op, site, x);
  const Tensor mask(kernels::as_dtype(call[0], bool_));
  Array places = call.allocate(call.quietly([&] { return mask.sum(); }).item<std::int64_t>(site), int64);
  call.backend().nonzero(places, mask.array());
  return call.result(std::move(places));
}

}  // namespace

Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index, Site site) {
  static constexpr Op op{"index_select", "dx = the slices of g, added up at their indices"};
  Call call(op, site, x, index);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  const Array places = index_list(op.name, call[1]);
  if (x.dim() == 0 && places.numel() != 1)
    fail("index_select: a 0-d tensor takes one index, not {}; unsqueeze it", places.numel());
  Shape shape = x.shape();
  if (x.dim() > 0) shape[axis] = places.numel();
  Array out = call.allocate(shape, x.dtype());
  call.backend().index_select(at_least_1d(out), at_least_1d(call[0]), axis, places);
  call.moves(2 * out.numel(), out.dtype());
  return call.result(std::move(out), [axis](const Tensor& g, const Input<1>& index, const InputShape& shape) {
    return zeros(shape, {g.dtype(), g.device()}).index_add_(axis, index, g);
  });
}

Tensor index_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha,
                 Site site) {
  static constexpr Op op{"index_add", "dx = g, dsource = alpha * the slices of g at the indices"};
  Call call(op, site, x, index, source);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  call.tell("alpha", alpha.to<double>());
  return call.result(
      put_slices(call, axis, kernels::Write::add, alpha), [](const Tensor& g) { return g; }, no_gradient,
      [axis, alpha](const Tensor& g, const Input<1>& index, const InputShape& shape) {
        return (g.index_select(axis, index) * alpha).reshape(shape);
      });
}

Tensor index_copy(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source, Site site) {
  static constexpr Op op{"index_copy",
                         "dx = g, with 0 at the indices; dsource = the slices of g at the indices"};
  Call call(op, site, x, index, source);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  return call.result(
      put_slices(call, axis, kernels::Write::replace),
      [axis](const Tensor& g, const Input<1>& index) {
        return g.index_copy(axis, index, zeros_like(g.detach().index_select(axis, index)));
      },
      no_gradient,
      [axis](const Tensor& g, const Input<1>& index, const InputShape& shape) {
        return g.index_select(axis, index).reshape(shape);
      });
}

Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index, Site site) {
  static constexpr Op op{"gather", "dx = the elements of g, added up at their indices"};
  Call call(op, site, x, index);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  Array out = call.allocate(call[1].shape(), x.dtype());
  if (out.numel() > 0) {
    require_indices(op.name, index.dtype());
    check_index_fits(call, 0, axis);
    call.backend().gather(at_least_1d(out), at_least_1d(call[0]), axis, at_least_1d(call[1]));
  }
  call.moves(2 * out.numel(), out.dtype());
  return call.result(std::move(out), [axis](const Tensor& g, const Input<1>& index, const InputShape& shape) {
    return zeros(shape, {g.dtype(), g.device()}).scatter_add_(axis, index, g);
  });
}

Tensor scatter(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& source, Site site) {
  static constexpr Op op{"scatter", "dx = g, with 0 at the indices; dsource = g at the indices"};
  Call call(op, site, x, index, source.tensor());
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  return call.result(
      scattered(call, axis, kernels::Write::replace),
      [axis](const Tensor& g, const Input<1>& index) { return g.scatter(axis, index, 0); }, no_gradient,
      [axis](const Tensor& g, const Input<1>& index, const InputShape& shape) {
        return source_gradient(g, axis, index, shape);
      });
}

Tensor scatter_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source, Site site) {
  static constexpr Op op = listed_op("scatter_add", "dx = g, dsource = g at the indices");
  Call call(op, site, x, index, source);
  const int axis = wrap_dim(op.name, dim, call[0].rank());
  return call.result(
      scattered(call, axis, kernels::Write::add), [](const Tensor& g) { return g; }, no_gradient,
      [axis](const Tensor& g, const Input<1>& index, const InputShape& shape) {
        return source_gradient(g, axis, index, shape);
      });
}

Tensor masked_select(const Tensor& x, const Tensor& mask, Site site) {
  if (mask.dtype() != bool_)
    fail("masked_select: the mask is {}, not bool; compare it with something", mask.dtype());
  const Shape shape = broadcast_shapes("masked_select", x.shape(), mask.shape());
  return x.expand(shape, site)
      .reshape(shape.numel(), site)
      .index_select(0, flat_nonzero(mask.expand(shape, site), site), site);
}

std::vector<Tensor> nonzero_as_tuple(const Tensor& x, Site site) {
  Tensor places = flat_nonzero(x, site);
  std::vector<Tensor> coordinates(std::max(x.dim(), 1));
  for (int dim = x.dim() - 1; dim > 0; --dim) {
    const std::int64_t size = std::max<std::int64_t>(x.size(dim), 1);
    const Tensor outer = div(places, size, Rounding::trunc, site);
    coordinates[dim] = sub(places, outer, size, site);
    places = outer;
  }
  coordinates[0] = places;
  return coordinates;
}

Tensor nonzero(const Tensor& x, Site site) {
  return stack(nonzero_as_tuple(x, site), 1, site).narrow(1, 0, x.dim(), site);
}

}  // namespace reel
