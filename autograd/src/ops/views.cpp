// A view only changes the shape, the strides and the offset. Its gradient undoes that change.

#include <algorithm>

#include "ops/checks.hpp"
#include "reel/autograd/ops/creation.hpp"

namespace reel {

using namespace detail;

namespace {

/// Works out a size of -1.
Shape complete_shape(const char* op, const Shape& wanted, const Shape& old) {
  Shape shape = wanted;
  const auto unknown = std::ranges::find(shape, -1);
  if (unknown != shape.end()) *unknown = 1;
  if (std::ranges::count(shape, -1) > 0)
    fail("{}: only one size of {} can be -1; give the others", op, wanted);
  check_shape(op, shape);
  if (unknown != shape.end()) {
    if (shape.numel() == 0)
      fail("{}: beside a size of 0, the -1 in {} could be anything; give it", op, wanted);
    *unknown = old.numel() / shape.numel();
  }
  if (shape.numel() != old.numel()) {
    fail("{}: {} has {} elements, which do not fit the shape {}; keep their number the same", op, old,
         old.numel(), wanted);
  }
  return shape;
}

constexpr auto reshape_back = [](const Tensor& g, const InputShape& shape) { return g.reshape(shape); };

int dim_to_index(const Call& call, std::int64_t dim) {
  if (call[0].rank() == 0)
    fail("{}: a 0-d tensor has no dimension to take from; use item, or unsqueeze it", call.name());
  return wrap_dim(call.name(), dim, call[0].rank());
}

struct Range {
  int dim;
  std::int64_t start, length, step;
};

/// The gradient of a slice: zeros, with g where the slice lay.
Tensor slice_gradient(const Tensor& g, const Shape& shape, Range range) {
  static constexpr Op op{"slice_gradient", "dx = the slice of g"};
  Call call(op, {}, g);
  Array whole = call.allocate(shape, g.dtype());
  call.backend().fill(whole, 0);
  call.backend().copy(whole.slice(range.dim, range.start, range.length, range.step), call[0]);
  return call.result(std::move(whole), [range](const Tensor& gg) {
    return gg.slice(range.dim, range.start, std::nullopt, range.step).narrow(range.dim, 0, range.length);
  });
}

Tensor take_range(Call& call, Range range) {
  return call.view(
      call[0].slice(range.dim, range.start, range.length, range.step),
      [range](const Tensor& g, const InputShape& shape) { return slice_gradient(g, shape, range); });
}

Tensor without_dims(const Tensor& x, const Dims& dims, Site site) {
  static constexpr Op op{"squeeze", "dx = g, in the shape of x"};
  Call call(op, site, x);
  const DimSet dropped(op.name, dims, call[0].rank());
  return call.view(
      call[0].as_strided(dropped.drop_from(x.shape()), dropped.drop_from(x.strides()), x.storage_offset()),
      reshape_back);
}

}  // namespace

Tensor view(const Tensor& x, const Shape& shape, Site site) {
  static constexpr Op op{"view", "dx = g, in the shape of x"};
  Call call(op, site, x);
  Array viewed = call[0].try_view(complete_shape(op.name, shape, call[0].shape()));
  if (!viewed.defined()) {
    fail("view: {} with strides {} cannot be seen as {} without a copy; use reshape", x.shape(), x.strides(),
         shape);
  }
  return call.view(std::move(viewed), reshape_back);
}

Tensor reshape(const Tensor& x, const Shape& shape, Site site) {
  static constexpr Op op{"reshape", "dx = g, in the shape of x"};
  Call call(op, site, x);
  Array result = reshaped(call[0], complete_shape(op.name, shape, call[0].shape()));
  if (result.storage() == call[0].storage()) return call.view(std::move(result), reshape_back);
  return call.result(std::move(result), reshape_back);
}

Tensor flatten(const Tensor& x, std::int64_t start_dim, std::int64_t end_dim, Site site) {
  const int first = wrap_dim("flatten", start_dim, x.dim());
  const int last = wrap_dim("flatten", end_dim, x.dim());
  if (first > last) fail("flatten: start_dim {} comes after end_dim {}; swap them", start_dim, end_dim);
  if (x.dim() == 0) return reshape(x, 1, site);
  if (first == last) return x;
  Shape shape = x.shape();
  for (int dim = last; dim > first; --dim) {
    shape[first] *= shape[dim];
    shape.erase(dim);
  }
  return reshape(x, shape, site);
}

Tensor squeeze(const Tensor& x, Site site) {
  Dims all;
  for (int dim = 0; dim < x.dim(); ++dim) all.push_back(dim);
  return squeeze(x, all, site);
}

Tensor squeeze(const Tensor& x, const Dims& dims, Site site) {
  const DimSet named("squeeze", dims, x.dim());
  Dims of_size_one;
  for (int dim = 0; dim < x.dim(); ++dim) {
    if (named.contains(dim) && x.shape()[dim] == 1) of_size_one.push_back(dim);
  }
  return without_dims(x, of_size_one, site);
}

Tensor unsqueeze(const Tensor& x, std::int64_t dim, Site site) {
  static constexpr Op op{"unsqueeze", "dx = g, in the shape of x"};
  Call call(op, site, x);
  return call.view(call[0].unsqueeze(wrap_dim(op.name, dim, call[0].rank() + 1)), reshape_back);
}

Tensor permute(const Tensor& x, const Dims& dims, Site site) {
  static constexpr Op op{"permute", "dx = g, permuted back"};
  Call call(op, site, x);
  if (dims.size() != call[0].rank())
    fail("permute: {} does not order the {} dimensions of {}; name each once", dims, x.dim(), x.shape());
  const DimSet each_once(op.name, dims, x.dim());
  Dims order = dims;
  Dims inverse = dims;
  for (int i = 0; i < dims.size(); ++i) {
    order[i] = wrap_dim(op.name, dims[i], x.dim());
    inverse[order[i]] = i;
  }
  return call.view(call[0].permute(order), [inverse](const Tensor& g) { return g.permute(inverse); });
}

Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1, Site site) {
  static constexpr Op op{"transpose", "dx = g, transposed back"};
  Call call(op, site, x);
  const int a = wrap_dim(op.name, dim0, call[0].rank());
  const int b = wrap_dim(op.name, dim1, call[0].rank());
  return call.view(call[0].transpose(a, b), [a, b](const Tensor& g) { return g.transpose(a, b); });
}

Tensor t(const Tensor& x, Site site) {
  if (x.dim() > 2) fail("t: {} has more than two dimensions; use transpose or permute", x.shape());
  return transpose(x, 0, -1, site);
}

Tensor expand(const Tensor& x, const Shape& shape, Site site) {
  static constexpr Op op{"expand", "dx = g, summed over the copies"};
  Call call(op, site, x);
  Shape full = shape;
  const int lead = shape.size() - call[0].rank();
  for (int dim = std::max(lead, 0); dim < shape.size() && lead >= 0; ++dim) {
    if (shape[dim] == -1) full[dim] = x.shape()[dim - lead];
  }
  check_shape(op.name, full);
  if (!broadcasts_to(x.shape(), full))
    fail("expand: {} does not broadcast to {}; only a size of 1 can grow", x.shape(), shape);
  return call.view(call[0].expand(full), [](const Tensor& g) { return g; });
}

Tensor select(const Tensor& x, std::int64_t dim, std::int64_t index, Site site) {
  static constexpr Op op{"select", "dx = g at the index, 0 elsewhere"};
  Call call(op, site, x);
  const int axis = dim_to_index(call, dim);
  const std::int64_t size = x.shape()[axis];
  if (index < -size || index >= size) {
    fail("select: the index {} is out of range for dimension {} of {}; indices count from 0", index, axis,
         x.shape());
  }
  const Range range{axis, index < 0 ? index + size : index, 1, 1};
  call.tell("dim", axis);
  call.tell("index", static_cast<double>(range.start));
  return call.view(call[0].select(axis, range.start), [range](const Tensor& g, const InputShape& shape) {
    return slice_gradient(g.unsqueeze(range.dim), shape, range);
  });
}

Tensor narrow(const Tensor& x, std::int64_t dim, std::int64_t start, std::int64_t length, Site site) {
  static constexpr Op op{"narrow", "dx = g inside the range, 0 outside"};
  Call call(op, site, x);
  const int axis = dim_to_index(call, dim);
  const std::int64_t size = x.shape()[axis];
  const std::int64_t first = start < 0 ? start + size : start;
  if (first < 0 || first > size || length < 0 || length > size - first) {
    fail("narrow: {} elements from {} do not fit dimension {} of {}; keep within its size", length, start,
         axis, x.shape());
  }
  return take_range(call, {axis, first, length, 1});
}

Tensor slice(const Tensor& x, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> stop, std::int64_t step, Site site) {
  static constexpr Op op{"slice", "dx = g inside the slice, 0 outside"};
  Call call(op, site, x);
  const int axis = dim_to_index(call, dim);
  if (step <= 0) fail("slice: the step is {}; it must be 1 or more, and flip reverses", step);
  const std::int64_t size = x.shape()[axis];
  const auto clip = [size](std::int64_t bound) {
    return std::clamp<std::int64_t>(bound < 0 ? bound + size : bound, 0, size);
  };
  const std::int64_t first = clip(start.value_or(0));
  const std::int64_t span = clip(stop.value_or(size)) - first;
  return take_range(call, {axis, first, span > 0 ? (span - 1) / step + 1 : 0, step});
}

Tensor view(const Tensor& x, DType dtype, Site site) {
  static constexpr Op op{"view_dtype"};
  if (dtype == x.dtype()) return view(x, x.shape(), site);
  Call call(op, site, x);
  if (dtype == bool_) fail("view: a bool must be 0 or 1, which other bytes need not be; use to(bool_)");
  const std::int64_t from = x.element_size();
  const std::int64_t to = element_size(dtype);
  const auto rescaled = [&](std::int64_t elements) {
    if (elements * from % to == 0) return elements * from / to;
    fail(
        "view: {} {} with strides {} and offset {} does not divide into elements of {}; slice it, or make it "
        "contiguous",
        x.dtype(), x.shape(), x.strides(), x.storage_offset(), dtype);
  };
  Shape shape = x.shape();
  Strides strides = x.strides();
  if (from != to) {
    if (x.dim() == 0 || (x.stride(-1) != 1 && x.size(-1) != 1)) {
      fail("view: the last dimension of {} must be contiguous to be seen as {}; reshape it first", x.shape(),
           dtype);
    }
    for (int dim = 0; dim + 1 < x.dim(); ++dim) strides[dim] = rescaled(strides[dim]);
    shape[x.dim() - 1] = rescaled(shape.back());
    strides[x.dim() - 1] = 1;
  }
  if (reinterpret_cast<std::uintptr_t>(x.array().data()) % to != 0)
    fail("view: the memory is not aligned for {}; clone it first", dtype);
  return call.result(Array(call[0].storage(), from == to ? x.storage_offset() : rescaled(x.storage_offset()),
                           shape, strides, dtype));
}

Tensor view_as(const Tensor& x, const Tensor& other, Site site) { return view(x, other.shape(), site); }
Tensor reshape_as(const Tensor& x, const Tensor& other, Site site) { return reshape(x, other.shape(), site); }
Tensor expand_as(const Tensor& x, const Tensor& other, Site site) { return expand(x, other.shape(), site); }

Tensor unflatten(const Tensor& x, std::int64_t dim, const Shape& sizes, Site site) {
  if (x.dim() == 0 || sizes.empty())
    fail("unflatten: {} cannot be split into {}; both need a dimension", x.shape(), sizes);
  const int axis = wrap_dim("unflatten", dim, x.dim());
  const Shape parts = complete_shape("unflatten", sizes, x.shape()[axis]);
  Shape shape = x.shape();
  shape.erase(axis);
  for (int i = 0; i < parts.size(); ++i) shape.insert(axis + i, parts[i]);
  return view(x, shape, site);
}

Tensor movedim(const Tensor& x, const Dims& source, const Dims& destination, Site site) {
  if (source.size() != destination.size())
    fail("movedim: {} and {} do not pair up; give a place for each dimension", source, destination);
  const DimSet moved("movedim", source, x.dim());
  const DimSet taken("movedim", destination, x.dim());
  Dims order = Dims::filled(x.dim(), 0);
  for (int i = 0; i < source.size() && x.dim() > 0; ++i)
    order[wrap_dim("movedim", destination[i], x.dim())] = wrap_dim("movedim", source[i], x.dim());
  for (int place = 0, dim = 0; place < x.dim(); ++place) {
    if (taken.contains(place)) continue;
    while (moved.contains(dim)) ++dim;
    order[place] = dim++;
  }
  return permute(x, order, site);
}

Tensor diagonal(const Tensor& x, std::int64_t offset, std::int64_t dim1, std::int64_t dim2, Site site) {
  static constexpr Op op{"diagonal", "dx = g on the diagonal, 0 elsewhere"};
  Call call(op, site, x);
  const DimSet both(op.name, {dim1, dim2}, call[0].rank());
  const int down = wrap_dim(op.name, dim1, x.dim());
  const int across = wrap_dim(op.name, dim2, x.dim());
  const std::int64_t shift = std::clamp(offset, -x.size(down), x.size(across));
  const std::int64_t row = std::max<std::int64_t>(-shift, 0);
  const std::int64_t column = std::max<std::int64_t>(shift, 0);
  const std::int64_t length = std::min(x.size(down) - row, x.size(across) - column);
  const Array square = call[0].slice(down, row, length).slice(across, column, length);
  Shape shape = both.drop_from(x.shape());
  Strides strides = both.drop_from(x.strides());
  shape.push_back(length);
  strides.push_back(x.stride(down) + x.stride(across));
  return call.view(square.as_strided(shape, strides, square.offset()),
                   [=](const Tensor& g, const InputShape& whole) {
                     Tensor spread = zeros(whole, {g.dtype(), g.device()});
                     spread.diagonal(offset, dim1, dim2).copy_(g);
                     return spread;
                   });
}

}  // namespace reel
