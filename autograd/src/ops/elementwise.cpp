#include "ops/elementwise.hpp"

#include <optional>

#include "reel/core/dispatch.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"
#include "tape/tensor_state.hpp"

namespace reel::detail {
namespace {

using MaybeDType = std::optional<DType>;

MaybeDType combine(MaybeDType stronger, MaybeDType weaker) {
  if (!stronger || !weaker) return stronger ? stronger : weaker;
  const bool weaker_is_of_higher_kind =
      *stronger == bool_ || (is_floating_point(*weaker) && !is_floating_point(*stronger));
  return weaker_is_of_higher_kind ? promote_types(*stronger, *weaker) : *stronger;
}

/// The result keeps the order in memory of the first input that has its whole shape.
Array allocate_result(const Call& call, kernels::Inputs inputs, const Shape& shape, DType dtype) {
  for (const Array* input : inputs) {
    if (input->shape() == shape && (input->is_contiguous() || !input->overlaps_itself()))
      return Array::empty_like(*input, dtype, call.device());
  }
  return call.allocate(shape, dtype);
}

/// The common case, in which there is nothing to broadcast or to promote: floats of one dtype and shape.
bool are_alike(kernels::Inputs inputs) {
  const Array& first = *inputs[0];
  for (const Array* input : inputs.subspan(1)) {
    if (input->dtype() != first.dtype() || input->shape() != first.shape()) return false;
  }
  return first.rank() > 0 && is_floating_point(first.dtype()) && first.is_contiguous();
}

/// Without `empty_like`, whose second look at the layout shows in the time of a small op.
Array map_alike(const Call& call, Formula formula, kernels::Inputs inputs) {
  const Array& first = *inputs[0];
  Array out(Ref<Storage>::make(first.numel() * element_size(first.dtype()), call.device()), 0, first.shape(),
            first.strides(), first.dtype());
  call.backend().map(formula, out.dtype(), out, inputs);
  return out;
}

}  // namespace

DType result_type(std::span<const Tensor* const> tensors) {
  MaybeDType of_numbers;
  MaybeDType of_zero_dim;
  MaybeDType of_others;
  for (const Tensor* tensor : tensors) {
    const TensorState& state = tensor->state();
    DType dtype = state.array.dtype();
    if (state.is_number && dtype == float64) dtype = float32;
    MaybeDType& so_far = state.array.rank() > 0 ? of_others : (state.is_number ? of_numbers : of_zero_dim);
    so_far = promote_types(so_far.value_or(dtype), dtype);
  }
  return *combine(of_others, combine(of_zero_dim, of_numbers));
}

Array number_array(Scalar value) {
  Array array = Array::empty({}, value.dtype());
  kernels::backend(array).fill(array, value);
  return array;
}

Tensor widened(const Tensor& x) { return x.is_floating_point() ? x.to(compute_type(x.dtype())) : x; }

Array elementwise(const Call& call, Formula formula, Yields yields) {
  const Array* arrays[kernels::most_formula_inputs];
  for (int i = 0; i < call.input_count(); ++i) arrays[i] = &call[i];
  const kernels::Inputs inputs(arrays, call.input_count());
  if (yields == Yields::truth || call.is_in_place() || !are_alike(inputs))
    return elementwise(call, formula, result_type(call.tensors()), yields);
  return map_alike(call, formula, inputs);
}

Array elementwise(const Call& call, Formula formula, DType dtype, Yields yields) {
  const Array* arrays[kernels::most_formula_inputs];
  const auto count = static_cast<std::size_t>(call.input_count());
  Shape shape = call[0].shape();
  for (int i = 0; i < call.input_count(); ++i) {
    arrays[i] = &call[i];
    if (arrays[i]->rank() > 0 && arrays[i]->shape() != shape)
      shape = broadcast_shapes(call.name(), shape, arrays[i]->shape());
  }

  if (yields == Yields::number && dtype == bool_) {
    fail("{}: bool tensors have no such arithmetic; convert them with to(int64), or use the logical ops",
         call.name());
  }
  if (yields == Yields::floating && !is_floating_point(dtype)) dtype = float32;

  // Kernels widen narrow types. A test must still see 0.1, or 300, as the tensor's own dtype would hold it.
  PoolVector<Array> narrowed;
  if (dtype != compute_type(dtype) && (yields == Yields::truth || !is_floating_point(dtype))) {
    narrowed.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      if (arrays[i]->rank() == 0 || is_floating_point(dtype))
        arrays[i] = &narrowed.emplace_back(kernels::as_dtype(*arrays[i], dtype));
    }
  }

  const DType result_dtype = yields == Yields::truth ? bool_ : dtype;
  const Array* destination = call.direct_destination(shape, result_dtype);
  Array out = destination ? *destination : allocate_result(call, {arrays, count}, shape, result_dtype);
  call.backend().map(formula, dtype, out, {arrays, count});
  return out;
}

}  // namespace reel::detail
