#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "reel/autograd/tensor.hpp"

namespace reel::distributed {

/// Who is given the gradients of a pass. A parameter is named by its place in the list.
struct GradientReceiver {
  /// A term of a parameter's gradient, which is valid only during the call.
  std::function<void(std::size_t parameter, const Tensor& term)> on_term;
  /// Once for each parameter, as soon as no further term can come.
  std::function<void(std::size_t parameter)> on_complete;
  /// After each node of the tape.
  std::function<void()> on_node;
};

/// `loss.backward()`, but the parameters' gradients go to the receiver, and their `grad` stays as it was.
void run_local_pass(const Tensor& loss, const std::vector<Tensor>& parameters,
                    const GradientReceiver& receiver, Site site);

}  // namespace reel::distributed
