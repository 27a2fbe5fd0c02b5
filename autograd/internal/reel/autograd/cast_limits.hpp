#pragma once

#include "reel/autograd/tensor.hpp"

namespace reel::detail {

/// Whether every value of the one dtype is within the range of the other.
bool always_fits(DType from, DType to);
/// True where `x` does not fit the dtype of its `converted` copy.
Tensor misfits(const Tensor& x, const Tensor& converted, Site site = {});

}  // namespace reel::detail
