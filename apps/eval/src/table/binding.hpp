#pragma once

#include <span>

#include "arguments.hpp"
#include "reel/core/fail.hpp"

// The table that binds PyTorch's names to reel's public functions, a file for each topic.
//
// A declaration is one or more names and a signature (see signature.hpp). Of the entries with one name, the
// first that fits is called. A plain name is a function, and a method too if a tensor may come first.
//
//   method.NAME   only a method; it hides the function's entries from `x.NAME()`
//   get.NAME      `x.NAME`
//   set.NAME      `x.NAME = value`
//   python.NAME   one of Python's own, tried first when no module is named
//   MODULE.NAME   a member of a module with names of its own, such as `linalg` or `cuda.amp`

namespace reel::eval {

struct Binding {
  std::string_view declaration;
  Value (*run)(const Arguments&);
};

/// The result is an expression of the arguments `a`.
#define REEL_BIND(declaration, ...)                                                       \
  Binding {                                                                               \
    declaration, []([[maybe_unused]] const Arguments& a) -> Value { return __VA_ARGS__; } \
  }
/// For a call that returns nothing.
#define REEL_BIND_ACTION(declaration, ...) REEL_BIND(declaration, (__VA_ARGS__, Value()))
/// An op and its in-place form, with the parameters and arguments that follow `input`.
#define REEL_BIND_BOTH(op, parameters, ...)                                    \
  REEL_BIND(#op "(Tensor input, " parameters ")", op(a.input(), __VA_ARGS__)), \
      REEL_BIND(#op "_(Tensor input, " parameters ")", a.input().op##_(__VA_ARGS__))
/// A class of `nn`, with its parameters and its constructor's arguments. It needs module_object.hpp.
#define REEL_BIND_MODULE(name, parameters, ...) \
  REEL_BIND(#name "(" parameters ")", make_module(a, nn::name(__VA_ARGS__)))
/// The last parameters of a module that has weights.
#define REEL_PLACEMENT "device? device=None, dtype? dtype=None"

std::span<const Binding> activation_bindings();
std::span<const Binding> autocast_bindings();
std::span<const Binding> autograd_bindings();
std::span<const Binding> creation_bindings();
std::span<const Binding> cuda_bindings();
std::span<const Binding> elementwise_bindings();
std::span<const Binding> image_bindings();
std::span<const Binding> init_bindings();
std::span<const Binding> layer_bindings();
std::span<const Binding> loss_bindings();
std::span<const Binding> module_bindings();
std::span<const Binding> nn_activation_bindings();
std::span<const Binding> nn_layer_bindings();
std::span<const Binding> nn_loss_bindings();
std::span<const Binding> optimizer_bindings();
std::span<const Binding> python_bindings();
std::span<const Binding> reduction_bindings();
std::span<const Binding> shape_bindings();
std::span<const Binding> tensor_bindings();
std::span<const Binding> transformer_bindings();

/// Dtypes, memory formats, and numbers such as `pi`.
std::optional<Value> find_constant(std::string_view name);

}  // namespace reel::eval
