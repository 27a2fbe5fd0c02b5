#pragma once

#include <array>
#include <concepts>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "reel/autograd/state_dict.hpp"
#include "reel/autograd/tensor.hpp"
#include "reel/nn/hooks.hpp"
#include "reel/nn/loading.hpp"
#include "reel/nn/submodule.hpp"

namespace reel::detail {
struct ModuleHook;
class ModuleSnapshot;
class NumberedModules;
}  // namespace reel::detail

namespace reel::nn {

/// The options of `Module::buffer`.
struct BufferOptions {
  /// Whether it is part of the `state_dict`.
  bool persistent = true;
};

/// A function with named parameters, buffers and child modules. Write `forward`, and call the module:
///
///     struct Mlp : nn::Module {
///       nn::Linear& hidden = add("hidden", nn::Linear(784, 256));
///       Tensor& gain = parameter("gain", ones({256}));
///       Tensor forward(const Tensor& x) override { return hidden(x).relu() * gain; }
///     };
///
/// Modules move and do not copy. What they hold stays at its address, so such references survive a move.
class Module {
 public:
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  virtual ~Module();

  /// Runs `forward` between the hooks, and tells the thread's observers.
  Tensor operator()(const Tensor& x, Site site = {});
  /// What the module computes. One that only holds others need not define it; for one with several inputs or
  /// outputs, see `call`.
  virtual Tensor forward(const Tensor& x);

  // Hooks run in the order in which they were added, and stay when their handle goes.
  HookHandle register_forward_pre_hook(ForwardPreHook hook);
  /// Calls the hook after each `forward`.
  HookHandle register_forward_hook(ForwardHook hook);
  /// `hook(module, input)` sees the first input. If it returns a defined tensor, that goes on in its place.
  template <std::invocable<Module&, const Tensor&> Hook>
  HookHandle register_forward_pre_hook(Hook hook) {
    return register_forward_pre_hook(
        ForwardPreHook([hook = std::move(hook)](Module& module, std::span<Tensor> inputs) mutable {
          detail::call_and_replace(inputs[0], hook, module, inputs[0]);
        }));
  }
  /// `hook(module, input, output)` sees the first of each, and may return a replacement for the output.
  template <std::invocable<Module&, const Tensor&, const Tensor&> Hook>
  HookHandle register_forward_hook(Hook hook) {
    return register_forward_hook(ForwardHook(
        [hook = std::move(hook)](Module& module, std::span<const Tensor> in, std::span<Tensor> out) mutable {
          detail::call_and_replace(out[0], hook, module, in[0], out[0]);
        }));
  }
  /// Whether it has a hook of either kind. Such a module must be called, not fused with its neighbours.
  bool has_hooks() const;

  /// The class's name without its namespaces: "Linear".
  std::string_view type_name() const;
  /// What is printed between the brackets after that name: "in_features=4, out_features=2, bias=True".
  virtual std::string extra_repr() const;
  /// The name under which its parent holds it; empty at the root.
  const std::string& name() const { return name_; }

  /// The modules that it holds directly, in the order in which they were added.
  std::vector<Module*> children();
  std::vector<const Module*> children() const;
  /// Itself, under the empty name, and all below it by their paths, each parent before its children.
  std::vector<std::pair<std::string, Module*>> named_modules();
  std::vector<std::pair<std::string, const Module*>> named_modules() const;
  /// Calls `visit` on all modules below it and on itself, each parent after its children.
  Module& apply(const std::function<void(Module&)>& visit);

  /// The module at a path such as "layer1.0.conv1". Throws Error if there is none, or it is no `Child`.
  template <std::derived_from<Module> Child = Module>
  Child& get_submodule(std::string_view path) {
    return const_cast<Child&>(std::as_const(*this).get_submodule<Child>(path));
  }
  template <std::derived_from<Module> Child = Module>
  const Child& get_submodule(std::string_view path) const {
    const Module& found = path.empty() ? *this : *place_at("get_submodule", path);
    if (const auto* child = dynamic_cast<const Child*>(&found)) return *child;
    Submodule::refuse_class(found, typeid(Child));
  }
  /// Replaces the module at the path, as assigning to a Submodule does. A child that its parent took with
  /// `add` gives way only to one of its own class.
  template <std::derived_from<Module> Child>
  Child& set_submodule(std::string_view path, Child child) {
    return static_cast<Child&>(*(place_at("set_submodule", path) = std::move(child)));
  }
  Module& set_submodule(std::string_view path, std::unique_ptr<Module> child);

  /// Its own parameters, then each child's. Tied weights are listed once, and undefined ones not at all.
  std::vector<Tensor> parameters() const;
  /// The same by name, such as "hidden.weight". Tied weights have their first name.
  StateDict named_parameters() const;
  /// Its own buffers, then each child's, each once.
  std::vector<Tensor> buffers() const;
  /// The same by name.
  StateDict named_buffers() const;
  /// The slot of that name. Assigning it another parameter ties the two.
  Tensor& get_parameter(std::string_view path);
  /// The same for a buffer.
  Tensor& get_buffer(std::string_view path);

  /// All parameters and persistent buffers, detached but not copied. Tied weights appear under each name.
  StateDict state_dict() const;
  /// Copies the values in, and keeps each tensor's dtype, device, layout and ties. Unless all fit, it
  /// changes nothing and throws an Error that lists every missing, unexpected and misshapen name.
  LoadReport load_state_dict(const StateDict& state, const LoadOptions& options = {}, Site site = {});
  /// `load_state_dict(source.state_dict())`, as for a target network.
  Module& copy_from(const Module& source, Site site = {});
  /// Moves each floating-point parameter and buffer by the share `weight` of the way to the source's, and
  /// copies the others. Like `copy_from`, it changes nothing unless all fit.
  Module& lerp_from(const Module& source, double weight, Site site = {});

  /// Sets the mode of this module and all below it, which dropout and batch norm go by.
  Module& train(bool mode = true);
  /// `train(false)`. It does not stop the recording of gradients; NoGrad does.
  Module& eval() { return train(false); }
  /// True at first.
  bool is_training() const { return training_; }

  /// Sets the flag of every parameter. A batch norm's statistics still move; see `freeze`.
  Module& requires_grad_(bool required = true);
  /// Fixes the tensors whose names fit the pattern (see `name_matches`); throws Error if none does.
  /// Parameters lose their gradient and get no more. A batch norm with a frozen statistic works as in eval
  /// mode, whatever `train` says.
  Module& freeze(std::string_view pattern = "*");
  /// Undoes `freeze`.
  Module& unfreeze(std::string_view pattern = "*");
  /// Whether `freeze` holds one of its own buffers. A `forward` that updates buffers should then leave them.
  bool has_frozen_buffers() const;

  /// Makes each parameter's gradient undefined, or else fills it with zeros.
  void zero_grad(bool set_to_none = true, Site site = {});

  // Each `to` converts gradients too. Parameters stay the same tensors, so ties and optimizers still hold.
  // A buffer's slot gets a new tensor.
  /// Moves the parameters and buffers.
  Module& to(Device device, Site site = {});
  /// Converts the floating-point parameters and buffers to another floating-point dtype.
  Module& to(DType dtype, Site site = {});
  /// Both at once.
  Module& to(Device device, DType dtype, Site site = {});
  /// Lays the 4-d parameters out in that format.
  Module& to(MemoryFormat format, Site site = {});

 protected:
  Module();
  Module(Module&& other) noexcept;
  Module& operator=(Module&& other) noexcept;

  // A name is not empty, has no dot, and is used once in its module.
  /// Takes a child module.
  template <std::derived_from<Module> Child>
  Child& add(std::string name, Child child) {
    return add(std::move(name), std::make_unique<Child>(std::move(child)));
  }
  /// The same for a child whose class is chosen at run time.
  template <std::derived_from<Module> Child>
  Child& add(std::string name, std::unique_ptr<Child> child) {
    return static_cast<Child&>(*adopt(std::move(name), std::move(child), false));
  }
  /// Takes a child that a module of any class may replace, such as a classifier's head.
  template <std::derived_from<Module> Child>
  Submodule& submodule(std::string name, Child child) {
    return submodule(std::move(name), std::make_unique<Child>(std::move(child)));
  }
  Submodule& submodule(std::string name, std::unique_ptr<Module> child);
  /// A slot for a tensor that is trained: a leaf that requires grad and shares the memory of `value`, or
  /// nothing if that is undefined. Giving or assigning it another parameter ties the two.
  Tensor& parameter(std::string name, const Tensor& value);
  /// A slot for a tensor that is saved and converted with the module, but not trained.
  Tensor& buffer(std::string name, const Tensor& value, const BufferOptions& options = {});

  /// What `operator()` does, for a module with several inputs or outputs: runs `compute(inputs...)` between
  /// the hooks, and tells observers. It returns a Tensor or a `std::array` of them. Any may be undefined.
  ///
  ///     std::array<Tensor, 2> operator()(const Tensor& x, const Tensor& state, Site site = {}) {
  ///       return call(site, [&](const Tensor& x, const Tensor& h) { return std::array{x + h, x}; }, x,
  ///       state);
  ///     }
  template <class Compute, std::convertible_to<Tensor>... Inputs>
    requires(sizeof...(Inputs) > 0)
  auto call(Site site, const Compute& compute, const Inputs&... inputs) {
    std::array<Tensor, sizeof...(Inputs)> given{inputs...};
    using Result = std::decay_t<decltype(std::apply(compute, std::as_const(given)))>;
    std::conditional_t<std::derived_from<Result, Tensor>, Tensor, Result> result;
    const auto run = [&] { result = std::apply(compute, std::as_const(given)); };
    run_between_hooks(site, given, detail::as_span(result), std::cref(run));
    return result;
  }
  /// Inside a call, where the module was called. Ops that are given it point at the caller's line.
  static Site call_site(Site outside_a_call = {});

 private:
  friend class Submodule;
  friend class detail::ModuleSnapshot;
  friend class detail::NumberedModules;
  struct Slot;

  void run_between_hooks(Site site, std::span<Tensor> inputs, std::span<Tensor> outputs,
                         const std::function<void()>& run);
  HookHandle add_hook(Ref<detail::ModuleHook> hook);
  Submodule& adopt(std::string name, std::unique_ptr<Module> child, bool any_class);
  Submodule& place_at(const char* op, std::string_view path) const;
  Tensor& add_slot(Slot slot);
  Tensor& slot_at(const char* op, std::string_view path, bool is_parameter);
  void check_new_name(const char* op, const std::string& name) const;
  template <class Visit>
  void for_each_slot(const Visit& visit) const;
  template <class Visit>
  void for_each_named_slot(const std::string& prefix, const Visit& visit) const;
  std::vector<Tensor> distinct_tensors(bool parameters) const;
  StateDict distinct_named_tensors(bool parameters) const;
  Module& set_frozen(const char* op, std::string_view pattern, bool frozen);

  std::string name_;
  std::vector<std::unique_ptr<Slot>> slots_;
  std::vector<std::unique_ptr<Submodule>> children_;
  std::vector<Ref<detail::ModuleHook>> hooks_;
  bool training_ = true;
};

/// The module and all below it, as PyTorch prints them.
std::string to_string(const Module& module);
std::ostream& operator<<(std::ostream& out, const Module& module);

}  // namespace reel::nn
