#pragma once

#include <vector>

#include "reel/autograd/grad.hpp"

namespace reel {
namespace autograd {

/// The options of gradcheck.
struct GradcheckOptions {
  double eps = 1e-6;
  double atol = 1e-5;
  double rtol = 1e-3;
  bool raise_exception = true;
};

/// Compares the tape's derivatives of `function` with central differences, for each element of the result
/// and of every input that requires grad; those inputs must be float64. On a mismatch it throws an Error
/// that names the elements, or returns false. The inputs and their `grad` stay as they are.
bool gradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
               const GradcheckOptions& options = {});
/// The same for the second derivatives.
bool gradgradcheck(const TensorFunction& function, const std::vector<Tensor>& inputs,
                   const GradcheckOptions& options = {});

}  // namespace autograd

using autograd::gradcheck;
using autograd::gradgradcheck;

}  // namespace reel
