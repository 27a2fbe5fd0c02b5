#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "reel/autograd/tensor.hpp"

namespace reel::inspect {

/// The gradient that a node sends to one of its inputs.
struct Flow {
  int input = 0;
  GradFn to;
  int result = 0;   ///< which of the results of `to` that input was
  Tensor local;     ///< as the node's formula gave it
  Tensor gradient;  ///< summed over what was broadcast, and in the input's dtype
  Tensor waiting;   ///< what other paths had brought there; undefined for the first
};

/// What one node did. Later steps leave these tensors as they are.
struct Step {
  struct Saved {
    std::string name;  ///< as in the op's derivative: "x", "y"
    Tensor value;
  };

  GradFn node;
  std::vector<Tensor> incoming;  ///< the gradient of each result; undefined for one that was not used
  std::vector<Saved> saved;
  std::vector<Flow> sent;
  /// For AccumulateGrad, its leaf's `grad`.
  Tensor grad_before;
  Tensor grad_after;
};

/// The op, its rule with this case's numbers, and the gradients, on several lines.
std::string to_string(const Step& step);

/// `backward`, one node at a time. It is the engine itself that runs, so the gradients are the same.
///
///     for (inspect::Stepper stepper(loss); !stepper.done();) std::cout << to_string(stepper.step());
class Stepper {
 public:
  /// Takes what `output.backward(gradient, options)` takes, and throws what it throws.
  explicit Stepper(const Tensor& output, const Tensor& gradient = {}, const BackwardOptions& options = {},
                   Site site = {});
  /// Runs `forward` with no layers fused, so that each has its own node, and starts from its result.
  explicit Stepper(const std::function<Tensor()>& forward, Site site = {});
  Stepper(Stepper&&) noexcept;
  Stepper& operator=(Stepper&&) noexcept;
  ~Stepper();

  /// Whether no node is left to run.
  bool done() const { return !next(); }
  /// The node that `step` will run; null at the end.
  GradFn next() const;
  /// Throws Error at the end.
  Step step();
  /// Runs the nodes that are left.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reel::inspect
