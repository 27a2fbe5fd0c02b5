// Gradients, the tape and grad mode.

#include "binding.hpp"
#include "reel/autograd/grad.hpp"
#include "reel/autograd/gradcheck.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/thread_modes.hpp"

namespace reel::eval {
namespace {

class GradModeContext : public Object {
 public:
  explicit GradModeContext(bool enabled) : enabled_(enabled) {}
  std::string type_name() const override { return enabled_ ? "enable_grad" : "no_grad"; }
  std::shared_ptr<void> enter() override { return std::make_shared<GradMode>(enabled_); }

 private:
  bool enabled_;
};

std::shared_ptr<Object> grad_mode(bool enabled) { return std::make_shared<GradModeContext>(enabled); }

/// It acts at once, and in a `with` only until the end of the block.
class SetGradEnabled : public Object {
 public:
  explicit SetGradEnabled(bool enabled) : before_(std::exchange(detail::modes.grad_enabled, enabled)) {}
  std::string type_name() const override { return "set_grad_enabled"; }
  std::shared_ptr<void> enter() override {
    return std::make_shared<GradMode>(std::exchange(detail::modes.grad_enabled, before_));
  }

 private:
  bool before_;
};

struct Hook : Object {
  std::string type_name() const override { return "RemovableHandle"; }
  HookHandle handle;
};

/// With no `lambda` or `def`, a function is one from the table: `x.register_hook(print)`.
std::shared_ptr<Object> register_hook(const Arguments& a) {
  auto hook = std::make_shared<Hook>();
  hook->handle =
      a.input().register_hook([function = a[1], environment = a.environment()](const Tensor& grad) {
        const Value result = function.object()->call({.positional = {grad}}, environment);
        if (result.is_none()) return Tensor();
        if (!result.as<Tensor>()) fail("a hook must return a tensor or None, not {}", result.type_name());
        return *result.as<Tensor>();
      });
  return hook;
}

/// The first argument, for C++ to call.
autograd::TensorFunction callback(const Arguments& a) {
  return [function = a[0], environment = a.environment()](const std::vector<Tensor>& inputs) {
    const Value result = function.object()->call({.positional = {inputs.begin(), inputs.end()}}, environment);
    if (!result.as<Tensor>())
      fail("{} must return a tensor, not {}", function.object()->repr(), result.type_name());
    return *result.as<Tensor>();
  };
}

Value jacobians(const Arguments& a) {
  const std::vector<Tensor> all = autograd::jacobian(callback(a), a.tensors(1), {.create_graph = a.flag(2)});
  return a[1].sequence() ? Value(all) : Value(all[0]);
}

Value hessians(const Arguments& a) {
  const auto all = autograd::hessian(callback(a), a.tensors(1), {.create_graph = a.flag(2)});
  return a[1].sequence() ? make_tuple({all.begin(), all.end()}) : Value(all[0][0]);
}

void backward(const Arguments& a) {
  const BackwardOptions options{.retain_graph = a.optional_flag(2), .create_graph = a.flag(3)};
  return a[1].is_none() ? a.input().backward(options) : a.input().backward(a.tensor(1), options);
}

Value next_functions(const GradFn& node) {
  Values edges;
  for (const auto& [next, output] : node.next_functions()) edges.push_back(make_tuple({next, output}));
  return make_tuple(std::move(edges));
}

#define REEL_CHECK(op)                                                                      \
  REEL_BIND(#op                                                                             \
            "(function func, Tensor|Tensors inputs, *, float eps=1e-06, float atol=1e-05, " \
            "float rtol=0.001, bool raise_exception=True)",                                 \
            op(callback(a), a.tensors(1), {a.real(2), a.real(3), a.real(4), a.flag(5)}))

constexpr Binding bindings[] = {
    REEL_BIND("get.requires_grad(Tensor input)", a.input().requires_grad()),
    REEL_BIND("requires_grad_ set.requires_grad(Tensor input, bool requires_grad=True)",
              a.input().requires_grad_(a.flag(1))),
    REEL_BIND("get.is_leaf(Tensor input)", a.input().is_leaf()),
    REEL_BIND("get.grad(Tensor input)", a.input().grad()),
    REEL_BIND_ACTION("set.grad(Tensor input, Tensor? value)", a.input().set_grad(a.tensor(1))),
    REEL_BIND("detach get.data(Tensor input)", a.input().detach()),
    REEL_BIND_ACTION("set.data(Tensor input, Tensor value)", a.input().set_data(a.tensor(1))),
    REEL_BIND_ACTION("retain_grad(Tensor input)", a.input().retain_grad()),
    REEL_BIND("register_hook(Tensor input, function hook)", register_hook(a)),
    REEL_BIND_ACTION("method.remove(RemovableHandle self)",
                     static_cast<Hook*>(a[0].object())->handle.remove()),

    REEL_BIND_ACTION(
        "backward(Tensor input, Tensor? gradient=None, bool? retain_graph=None, bool create_graph=False)",
        backward(a)),
    REEL_BIND("grad(Tensor|Tensors outputs, Tensor|Tensors inputs, Tensor|Tensors? grad_outputs=None, "
              "bool? retain_graph=None, bool create_graph=False, *, bool? allow_unused=None)",
              autograd::grad(a.tensors(0), a.tensors(1),
                             {.grad_outputs = a.tensors(2),
                              .retain_graph = a.optional_flag(3),
                              .create_graph = a.flag(4),
                              .allow_unused = a.flag(5)})),
    REEL_BIND("jacobian(function func, Tensor|Tensors inputs, bool create_graph=False)", jacobians(a)),
    REEL_BIND("hessian(function func, Tensor|Tensors inputs, bool create_graph=False)", hessians(a)),
    REEL_CHECK(gradcheck),
    REEL_CHECK(gradgradcheck),
    REEL_BIND("checkpoint(function function, Tensors... args, bool? use_reentrant=None)",
              autograd::checkpoint(callback(a), a.tensors(1))),

    REEL_BIND("get.grad_fn(Tensor input)", a.input().grad_fn()),
    REEL_BIND("method.name(grad_fn self)", a.node(0).name()),
    REEL_BIND("get.next_functions(grad_fn self)", next_functions(a.node(0))),
    REEL_BIND("get.saved_tensors(grad_fn self)", a.node(0).saved_values()),
    REEL_BIND("get.variable(grad_fn self)", a.node(0).variable()),

    REEL_BIND("no_grad inference_mode()", grad_mode(false)),
    REEL_BIND("set_grad_enabled(bool mode)",
              std::shared_ptr<Object>(std::make_shared<SetGradEnabled>(a.flag(0)))),
    REEL_BIND("enable_grad()", grad_mode(true)),
    REEL_BIND("is_grad_enabled()", is_grad_enabled()),
};

}  // namespace

std::span<const Binding> autograd_bindings() { return bindings; }

}  // namespace reel::eval
