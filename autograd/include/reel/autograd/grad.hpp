#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "reel/autograd/tensor.hpp"

namespace reel::autograd {

/// The options of grad.
struct GradOptions {
  /// The gradient of each output; it may be left out for outputs of one element.
  std::vector<Tensor> grad_outputs = {};
  /// Keeps the saved values, for another pass. Follows `create_graph` when left out.
  std::optional<bool> retain_graph = {};
  /// Records the pass itself, so that the gradients can be differentiated.
  bool create_graph = false;
  /// An input that the outputs do not depend on gets an undefined gradient, and is no error.
  bool allow_unused = false;
};

/// The gradient of the outputs' sum with respect to each input. No tensor's `grad` changes.
std::vector<Tensor> grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                         const GradOptions& options = {}, Site site = {});
Tensor grad(const Tensor& output, const Tensor& input, const GradOptions& options = {}, Site site = {});

/// A function of one tensor.
using UnaryFunction = std::function<Tensor(const Tensor&)>;
/// A function of several tensors.
using TensorFunction = std::function<Tensor(const std::vector<Tensor>&)>;

/// The options of jacobian and hessian.
struct JacobianOptions {
  /// Records the work, so that the result can be differentiated.
  bool create_graph = false;
};

/// The derivative of each element of the result by each of the input, in the shape [result..., input...].
/// The input need not require grad. It takes one pass backward for each element of the result.
Tensor jacobian(const UnaryFunction& function, const Tensor& input, const JacobianOptions& options = {});
/// One for each input.
std::vector<Tensor> jacobian(const TensorFunction& function, const std::vector<Tensor>& inputs,
                             const JacobianOptions& options = {});
/// The second derivatives of a result of one element, in the shape [input..., input...].
Tensor hessian(const UnaryFunction& function, const Tensor& input, const JacobianOptions& options = {});
/// One for each pair of inputs.
std::vector<std::vector<Tensor>> hessian(const TensorFunction& function, const std::vector<Tensor>& inputs,
                                         const JacobianOptions& options = {});

/// `function(input)`, but the values that its ops save are dropped, and backward runs it again to get them,
/// with the default generator as it was. So what it refers to must live, unchanged, until then. Gradients
/// also reach the tensors that it captures.
Tensor checkpoint(UnaryFunction function, const Tensor& input);
Tensor checkpoint(TensorFunction function, const std::vector<Tensor>& inputs);

}  // namespace reel::autograd
