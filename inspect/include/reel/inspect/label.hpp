#pragma once

#include <string_view>

#include "reel/autograd/tensor.hpp"

namespace reel::inspect {

/// Gives a tensor the name by which explanations and findings speak of it, and returns it. It does nothing
/// where no `explain` or Checker watches this thread.
Tensor label(std::string_view name, const Tensor& tensor);

}  // namespace reel::inspect
