// What all of torch.nn's modules can do, and Sequential and Parameter.

#include "binding.hpp"
#include "module_object.hpp"

namespace reel::eval {
namespace {

ModuleObject& self(const Arguments& a) { return *as_module(a[0]); }

/// Applies `change` to the module and all below it, and gives the module back, as PyTorch's methods do.
Value changed(const Arguments& a, const std::function<void(nn::Module&)>& change) {
  self(a).for_each([&](const std::string&, nn::Module& module) { change(module); });
  return a[0];
}

Value converted(const Arguments& a, std::optional<Device> device, std::optional<DType> dtype) {
  return changed(a, [&](nn::Module& module) {
    if (dtype) module.to(*dtype);
    if (device) module.to(*device);
  });
}

Value parameters(const Arguments& a, bool with_names) {
  Values items;
  for (const auto& [name, parameter] : self(a).named_parameters())
    items.push_back(with_names ? make_tuple({name, parameter}) : Value(parameter));
  return make_list(std::move(items));
}

Value children(const Arguments& a) {
  return make_list(self(a).contents().is_none() ? Values() : items_of(a[0]));
}

#define REEL_CHANGE(declaration, ...) \
  REEL_BIND(declaration, changed(a, [&](nn::Module& module) { module.__VA_ARGS__; }))

constexpr Binding bindings[] = {
    REEL_BIND("Sequential(Modules... args=())", make_sequential(items_of(a[0]))),
    REEL_BIND("Parameter(Tensor data, bool requires_grad=True)",
              a.input().detach().requires_grad_(a.flag(1))),

    REEL_BIND("get.forward(Module self)", a[0]),
    REEL_BIND("method.parameters(Module self)", parameters(a, false)),
    REEL_BIND("method.named_parameters(Module self)", parameters(a, true)),
    REEL_BIND("method.children(Module self)", children(a)),
    REEL_BIND_ACTION("method.zero_grad(Module self, bool set_to_none=True)",
                     changed(a, [&](nn::Module& module) { module.zero_grad(a.flag(1)); })),
    REEL_CHANGE("method.requires_grad_(Module self, bool requires_grad=True)", requires_grad_(a.flag(1))),

    REEL_BIND("get.training(Module self)", self(a).module().is_training()),
    REEL_CHANGE("method.train(Module self, bool mode=True)", train(a.flag(1))),
    REEL_CHANGE("method.eval(Module self)", eval()),

    REEL_BIND("method.to(Module self, dtype dtype)", converted(a, {}, a.dtype())),
    REEL_BIND("method.to(Module self, device device, dtype? dtype=None)",
              converted(a, a.device(1), a.dtype())),
    REEL_CHANGE("method.to(Module self, *, memory_format memory_format)", to(a.format(1))),
    REEL_BIND("method.cpu(Module self)", converted(a, Device::cpu(), {})),
    REEL_BIND("method.cuda(Module self, device? device=None)",
              converted(a, a[1].is_none() ? Device::cuda() : a.device(1), {})),
    REEL_BIND("method.double(Module self)", converted(a, {}, float64)),
    REEL_BIND("method.float(Module self)", converted(a, {}, float32)),
    REEL_BIND("method.half(Module self)", converted(a, {}, float16)),
    REEL_BIND("method.bfloat16(Module self)", converted(a, {}, bfloat16)),
};

}  // namespace

std::span<const Binding> module_bindings() { return bindings; }

}  // namespace reel::eval
