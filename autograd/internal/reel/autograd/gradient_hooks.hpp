#pragma once

#include "reel/autograd/tensor.hpp"

namespace reel::detail {

/// Whether a hook may yet replace the gradient that is delivered to this tensor.
bool has_gradient_hooks(const Tensor& tensor);

}  // namespace reel::detail
