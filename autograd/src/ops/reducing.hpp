#pragma once

#include "ops/checks.hpp"
#include "tape/call.hpp"

namespace reel::detail {

/// The geometry of one reduction, forward and back.
class Reducing {
 public:
  /// Of the call's first input.
  Reducing(Call& call, const Dims& dims, bool keepdim)
      : dims_(DimSet::or_all(call.name(), dims, call[0].rank())), keepdim_(keepdim) {
    if (!is_observed()) return;
    call.tell("N", static_cast<double>(count(call[0].shape())));
    for (int dim = 0; dim < call[0].rank(); ++dim) {
      if (dims_.contains(dim)) call.tell_reduced(dim);
    }
  }

  /// The reduced dimensions, in rising order.
  Dims dims(int rank) const {
    Dims list;
    for (int dim = 0; dim < rank; ++dim) {
      if (dims_.contains(dim)) list.push_back(dim);
    }
    return list;
  }

  /// How many elements of an input of this shape go into each result.
  std::int64_t count(const Shape& shape) const {
    std::int64_t count = 1;
    for (int dim = 0; dim < shape.size(); ++dim) count *= dims_.contains(dim) ? shape[dim] : 1;
    return count;
  }

  /// Memory for a kernel's result, with size 1 in the reduced dimensions.
  Array allocate(const Array& in, DType dtype) const {
    return Array::empty(dims_.collapse(in.shape()), dtype, in.device());
  }
  /// That memory in the shape that the user asked for.
  Array present(Array kept) const {
    if (keepdim_) return kept;
    return kept.as_strided(dims_.drop_from(kept.shape()), dims_.drop_from(kept.strides()), kept.offset());
  }
  Array run(kernels::Reduction reduction, const Array& in, DType dtype) const {
    Array out = allocate(in, dtype);
    kernels::backend(in).reduce(reduction, out, in);
    return present(std::move(out));
  }

  /// The result, or its gradient, in a shape that broadcasts against the input.
  Tensor align(const Tensor& reduced, const Shape& input_shape) const {
    return keepdim_ || reduced.dim() == 0 ? reduced : reduced.reshape(dims_.collapse(input_shape));
  }

 private:
  DimSet dims_;
  bool keepdim_;
};

}  // namespace reel::detail
