#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "reel/autograd/grad_fn.hpp"
#include "reel/autograd/tensor.hpp"

namespace reel {

/// A number that shapes an op and is none of its inputs: a mean's `N`, dropout's `p`. It is for showing to
/// people; which ones an op tells may change.
struct OpSetting {
  const char* name;
  double value;
};

/// One call of an op.
struct OpEvent {
  const Op& op;
  Site site;
  std::span<const Tensor* const> inputs;     ///< undefined where an optional one was left out
  std::span<const Tensor> outputs;           ///< empty until the op has ended, and when it threw
  std::span<const OpSetting> settings = {};  ///< empty until the op has ended
  std::uint32_t reduced_dims = 0;  ///< once a reduction has ended: bit d is set if it ran over dimension d
  bool in_place = false;
  bool grad_enabled = false;
  bool in_backward = false;            ///< a gradient's formula or a hook has called it
  std::optional<DType> autocast = {};  ///< the 16-bit dtype, where the op ran under autocast

  /// The setting of that name, if the op has told it.
  std::optional<double> setting(std::string_view name) const {
    for (const OpSetting& given : settings) {
      if (given.name == name) return given.value;
    }
    return {};
  }
};

/// One call of `backward` or `autograd::grad`. Passes nest: each ends before the one in which it began. So a
/// pass that is run in pieces, as by a stepper, begins and ends for each piece, with `outputs` at the same
/// address.
struct PassEvent {
  std::span<const Tensor> outputs;    ///< where it starts
  std::span<const Tensor> gradients;  ///< of the outputs; empty or undefined where they are 1
  bool fills_leaves = true;           ///< false for `autograd::grad`
  Site site;
  bool is_resumed = false;  ///< true for each piece but the first
};

/// One node's turn in a backward pass.
struct BackwardEvent {
  GradFn node;
  std::span<const Tensor> output_grads;
  /// As the formula gave them, before broadcasting is summed away; empty until the node has ended.
  std::span<const Tensor> input_grads;
};

/// A gradient reaches a node, summed to the shape of the node's result and converted to its dtype.
struct DeliveryEvent {
  GradFn node;
  int result;
  const Tensor& gradient;
  const Tensor&
      waiting;  ///< what other paths have brought, to which it will be added; undefined for the first
};

/// One call of a module.
struct ModuleEvent {
  std::string_view type;  ///< "Linear"
  std::string_view name;  ///< the name under which its parent holds it; empty at the root
  Site site;
};

/// Something that is about to be done to parameters, or to their gradients.
struct OptimizerEvent {
  enum class Kind : std::uint8_t { zero_grad, unscale, clip, step };
  Kind kind;
  std::span<const Tensor> parameters;
  Site site;
  double limit = 0;  ///< of a clip
};

/// Watches what one thread does with tensors. Ops that a callback runs are neither observed nor recorded.
/// The engine reuses the memory of gradients, so a callback clones those that it keeps.
class Observer {
 public:
  virtual ~Observer() = default;

  // Before and after an op.
  virtual void op_begin(const OpEvent&) {}
  virtual void op_end(const OpEvent&) {}
  /// Before a backward pass.
  virtual void pass_begin(const PassEvent&) {}
  /// Also after a pass that threw. What it throws itself is dropped.
  virtual void pass_end(const PassEvent&) {}
  // Before and after a node's gradient formulas.
  virtual void backward_begin(const BackwardEvent&) {}
  virtual void backward_end(const BackwardEvent&) {}
  /// Before a gradient is added to what waits at a node.
  virtual void gradient_delivered(const DeliveryEvent&) {}
  // Before and after a module's `forward`.
  virtual void module_enter(const ModuleEvent&) {}
  virtual void module_leave(const ModuleEvent&) {}
  /// The program has asked for a tensor's values, as `item` does.
  virtual void host_read(const Tensor&, Site) {}
  /// Called before the optimizer acts.
  virtual void optimizer(const OptimizerEvent&) {}
  /// A GradScaler has multiplied a loss by its scale, and this is the product.
  virtual void loss_scaled(const Tensor&, Site) {}

  /// Whether neighbouring layers may run as one op while this watches.
  virtual bool allows_fusion() const { return false; }
};

/// Lets an observer watch this thread until the end of the scope. All of a thread's are told, the newest
/// first, and they may end in any order.
class ObserverScope {
 public:
  [[nodiscard]] explicit ObserverScope(Observer& observer);
  ObserverScope(const ObserverScope&) = delete;
  ObserverScope& operator=(const ObserverScope&) = delete;
  ~ObserverScope();

  /// The one that it lets watch.
  Observer& observer() const { return observer_; }
  /// This thread's next older scope, or null.
  const ObserverScope* outer() const { return outer_; }

 private:
  Observer& observer_;
  mutable const ObserverScope* outer_;
};

}  // namespace reel
