#include "reel/autograd/ops/creation.hpp"

#include <cmath>

#include "ops/checks.hpp"
#include "ops/new_leaf.hpp"

namespace reel {

using namespace detail;

namespace {

/// float32, int64 or bool, as for a Python number.
DType natural_dtype(DType dtype) {
  if (dtype == float64) return float32;
  return dtype == int32 ? int64 : dtype;
}

Array allocate_like(const Call& call, const TensorOptions& options) {
  return Array::empty_like(call[0], options.dtype.value_or(call[0].dtype()),
                           options.device.value_or(call[0].device()));
}

Tensor filled(Call& call, Array array, Scalar value, const TensorOptions& options) {
  require_fits(call.name(), value, array.dtype());
  kernels::backend(array).fill(array, value);
  call.moves(array.numel(), array.dtype());
  return new_leaf(call, std::move(array), options);
}

Tensor constant(const Op& op, const Shape& shape, Scalar value, const TensorOptions& options, Site site) {
  Call call(op, site);
  return filled(call, allocate_new(call, shape, natural_dtype(value.dtype()), options), value, options);
}

Tensor constant_like(const Op& op, const Tensor& x, Scalar value, const TensorOptions& options, Site site) {
  Call call(op, site, x);
  return filled(call, allocate_like(call, options), value, options);
}

std::int64_t range_length(Scalar start, Scalar end, Scalar step, bool in_integers) {
  const auto from = start.to<double>();
  const auto to = end.to<double>();
  const auto by = step.to<double>();
  if (by == 0 || std::isnan(by))
    fail("arange: the step is {}; use one that moves from {} to {}", step, start, end);
  if (!std::isfinite(from) || !std::isfinite(to))
    fail("arange: {} to {} has no end; use finite bounds", start, end);
  if (by > 0 ? to < from : to > from)
    fail("arange: a step of {} leads away from {} to {}; change its sign", step, start, end);
  const double length = std::ceil((to - from) / by);
  if (length > 0x1p60)
    fail("arange: {} to {} by {} has too many elements; use a larger step", start, end, step);
  if (!in_integers) return static_cast<std::int64_t>(length);
  // Doubles would round large integers. Unsigned differences are exact.
  const std::uint64_t distance = by > 0 ? end.to<std::uint64_t>() - start.to<std::uint64_t>()
                                        : start.to<std::uint64_t>() - end.to<std::uint64_t>();
  const std::uint64_t stride = by > 0 ? step.to<std::uint64_t>() : 0 - step.to<std::uint64_t>();
  return static_cast<std::int64_t>(distance / stride + (distance % stride != 0 ? 1 : 0));
}

}  // namespace

Tensor empty(const Shape& shape, const TensorOptions& options, Site site) {
  static constexpr Op op{"empty"};
  Call call(op, site);
  call.moves(0, float32);
  return new_leaf(call, allocate_new(call, shape, float32, options), options);
}

Tensor zeros(const Shape& shape, const TensorOptions& options, Site site) {
  static constexpr Op op{"zeros"};
  return constant(op, shape, 0.0, options, site);
}

Tensor ones(const Shape& shape, const TensorOptions& options, Site site) {
  static constexpr Op op{"ones"};
  return constant(op, shape, 1.0, options, site);
}

Tensor full(const Shape& shape, Scalar value, const TensorOptions& options, Site site) {
  static constexpr Op op{"full"};
  return constant(op, shape, value, options, site);
}

Tensor empty_like(const Tensor& x, const TensorOptions& options, Site site) {
  static constexpr Op op{"empty_like"};
  Call call(op, site, x);
  call.moves(0, float32);
  return new_leaf(call, allocate_like(call, options), options);
}

Tensor zeros_like(const Tensor& x, const TensorOptions& options, Site site) {
  static constexpr Op op{"zeros_like"};
  return constant_like(op, x, 0, options, site);
}

Tensor ones_like(const Tensor& x, const TensorOptions& options, Site site) {
  static constexpr Op op{"ones_like"};
  return constant_like(op, x, 1, options, site);
}

Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options, Site site) {
  static constexpr Op op{"full_like"};
  return constant_like(op, x, value, options, site);
}

Tensor arange(Scalar end, const TensorOptions& options, Site site) {
  return arange(0, end, 1, options, site);
}
Tensor arange(Scalar start, Scalar end, const TensorOptions& options, Site site) {
  return arange(start, end, 1, options, site);
}

Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options, Site site) {
  static constexpr Op op{"arange"};
  Call call(op, site);
  const bool in_integers =
      !start.is_floating_point() && !end.is_floating_point() && !step.is_floating_point();
  if (options.dtype == bool_) fail("arange: bools do not count; use an integer or a floating-point dtype");
  Array range =
      allocate_new(call, range_length(start, end, step, in_integers), in_integers ? int64 : float32, options);
  kernels::backend(range).arange(range, start, step);
  return new_leaf(call, std::move(range), options);
}

Tensor linspace(Scalar start, Scalar end, std::int64_t steps, const TensorOptions& options, Site site) {
  static constexpr Op op{"linspace"};
  Call call(op, site);
  if (steps < 0) fail("linspace: {} steps cannot be taken; give 0 or more", steps);
  Array out = allocate_new(call, steps, float32, options);
  const auto bound = [&](Scalar value) {
    return is_floating_point(out.dtype()) ? value.to<double>() : std::trunc(value.to<double>());
  };
  const double step = steps > 1 ? (bound(end) - bound(start)) / static_cast<double>(steps - 1) : 0;
  // Each half counts from its own end, so that both ends are exact.
  const std::int64_t front = steps == 1 ? 1 : steps / 2;
  const Array exact = Array::empty(steps - front, float64, out.device());
  const kernels::Backend& backend = kernels::backend(out);
  backend.arange(exact, bound(start), step);
  if (steps > 1) backend.copy(out.slice(0, 0, front), exact.slice(0, 0, front));
  if (steps == 1) backend.fill(out, start);
  backend.arange(exact, bound(end), -step);
  backend.copy(out.slice(0, front, steps - front), reversed(exact, 0));
  return new_leaf(call, std::move(out), options);
}

Tensor eye(std::int64_t size, const TensorOptions& options, Site site) {
  return eye(size, size, options, site);
}

Tensor eye(std::int64_t rows, std::int64_t columns, const TensorOptions& options, Site site) {
  static constexpr Op op{"eye"};
  Call call(op, site);
  Array out = allocate_new(call, {rows, columns}, float32, options);
  kernels::backend(out).fill(out, 0);
  kernels::backend(out).fill(out.as_strided(std::min(rows, columns), columns + 1, 0), 1);
  return new_leaf(call, std::move(out), options);
}

Tensor tensor(Scalar value, const TensorOptions& options, Site site) {
  return copy_values(&value, {}, options, site);
}

Tensor detail::copy_values(const void* values, DType dtype, const Shape& shape, const TensorOptions& options,
                           Site site) {
  static constexpr Op op{"tensor"};
  Call call(op, site);
  Array copy = allocate_new(call, shape, natural_dtype(dtype), options);
  if (!is_floating_point(copy.dtype()) && promote_types(dtype, copy.dtype()) != copy.dtype()) {
    dispatch(dtype, [&]<class T>(T) {
      for (const T value : std::span(static_cast<const T*>(values), static_cast<std::size_t>(shape.numel())))
        require_fits(op.name, value, copy.dtype());
    });
  }
  const auto bytes = static_cast<std::size_t>(shape.numel() * element_size(dtype));
  const auto lent = Ref<Storage>::make(const_cast<void*>(values), bytes, Device());  // only read
  kernels::backend(copy).copy(copy, Array(lent, 0, shape, dense_strides(shape), dtype));
  return new_leaf(call, std::move(copy), options);
}

Tensor detail::copy_values(const Scalar* values, const Shape& shape, const TensorOptions& options,
                           Site site) {
  const std::span numbers(values, static_cast<std::size_t>(shape.numel()));
  DType widest = numbers.empty() ? float64 : bool_;
  for (const Scalar& number : numbers) widest = promote_types(widest, number.dtype());
  const Array gathered = Array::empty(shape, widest);
  dispatch(widest, [&]<class T>(T) {
    for (std::size_t i = 0; i < numbers.size(); ++i) gathered.data<T>()[i] = numbers[i].to<T>();
  });
  return copy_values(gathered.data(), widest, shape, options, site);
}

}  // namespace reel
