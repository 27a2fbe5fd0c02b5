// torch.nn: activations and dropout. `inplace` is taken, and the input is left as it is.

#include "binding.hpp"
#include "module_object.hpp"
#include "reel/nn/activations.hpp"
#include "reel/nn/dropout.hpp"

namespace reel::eval {
namespace {

constexpr Binding bindings[] = {
    REEL_BIND_MODULE(Identity, "any... args=()"),
    REEL_BIND_MODULE(ReLU, "bool inplace=False"),
    REEL_BIND_MODULE(ReLU6, "bool inplace=False"),
    REEL_BIND_MODULE(Tanh, ""),
    REEL_BIND_MODULE(Sigmoid, ""),
    REEL_BIND_MODULE(LogSigmoid, ""),
    REEL_BIND_MODULE(SiLU, "bool inplace=False"),
    REEL_BIND_MODULE(Mish, "bool inplace=False"),
    REEL_BIND_MODULE(SELU, "bool inplace=False"),
    REEL_BIND_MODULE(Hardsigmoid, "bool inplace=False"),
    REEL_BIND_MODULE(Hardswish, "bool inplace=False"),
    REEL_BIND_MODULE(GELU, "str approximate='none'",
                     GeluApproximation{a.choice(0, "GELU", {"none", "tanh"})}),
    REEL_BIND_MODULE(ELU, "float alpha=1.0, bool inplace=False", a.real(0)),
    REEL_BIND_MODULE(LeakyReLU, "float negative_slope=0.01, bool inplace=False", a.real(0)),
    REEL_BIND_MODULE(PReLU, "int num_parameters=1, float init=0.25, " REEL_PLACEMENT, a.integer(0),
                     {a.real(1), a.options().device, a.dtype().value_or(float32)}),
    REEL_BIND_MODULE(GLU, "int dim=-1", a.integer(0)),
    REEL_BIND_MODULE(Softplus, "float beta=1.0, float threshold=20.0", SoftplusOptions{a.real(0), a.real(1)}),
    REEL_BIND_MODULE(Hardtanh, "float min_val=-1.0, float max_val=1.0, bool inplace=False", a.real(0),
                     a.real(1)),
    REEL_BIND_MODULE(Softmax, "int dim", a.integer(0)),
    REEL_BIND_MODULE(LogSoftmax, "int dim", a.integer(0)),
    REEL_BIND_MODULE(Dropout, "float p=0.5, bool inplace=False", a.real(0)),
    REEL_BIND_MODULE(Dropout2d, "float p=0.5, bool inplace=False", a.real(0)),
};

}  // namespace

std::span<const Binding> nn_activation_bindings() { return bindings; }

}  // namespace reel::eval
