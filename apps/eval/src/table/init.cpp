// torch.nn.init

#include "reel/nn/init.hpp"
#include "binding.hpp"

namespace reel::eval {
namespace {

namespace init = nn::init;

init::Nonlinearity nonlinearity(const Arguments& a, int i, const char* op) {
  if (a.string(i).starts_with("conv")) return init::Nonlinearity::linear;
  return init::Nonlinearity{a.choice(i, op, {"linear", "sigmoid", "tanh", "relu", "leaky_relu", "selu"})};
}

#define REEL_INIT(name, parameters, ...) \
  REEL_BIND("init." #name "(Tensor tensor" parameters ")", init::name(a.input() __VA_OPT__(, ) __VA_ARGS__))
#define REEL_GENERATOR ", Generator? generator=None"
#define REEL_WITH_GAIN(name) REEL_INIT(name, ", float gain=1.0" REEL_GENERATOR, a.real(1), a.generator())
#define REEL_KAIMING(name)                                                                                   \
  REEL_INIT(name, ", float a=0, str mode='fan_in', str nonlinearity='leaky_relu'" REEL_GENERATOR,            \
            {a.real(1), init::FanMode{a.choice(2, #name, {"fan_in", "fan_out"})}, nonlinearity(a, 3, #name), \
             a.generator()})

constexpr Binding bindings[] = {
    REEL_INIT(zeros_, ""),
    REEL_INIT(ones_, ""),
    REEL_INIT(eye_, ""),
    REEL_INIT(constant_, ", Scalar val", a.scalar(1)),
    REEL_INIT(uniform_, ", float a=0.0, float b=1.0" REEL_GENERATOR, a.real(1), a.real(2), a.generator()),
    REEL_INIT(normal_, ", float mean=0.0, float std=1.0" REEL_GENERATOR, a.real(1), a.real(2), a.generator()),
    REEL_INIT(trunc_normal_, ", float mean=0.0, float std=1.0, float a=-2.0, float b=2.0" REEL_GENERATOR,
              {a.real(1), a.real(2), a.real(3), a.real(4), a.generator()}),
    REEL_WITH_GAIN(xavier_uniform_),
    REEL_WITH_GAIN(xavier_normal_),
    REEL_WITH_GAIN(orthogonal_),
    REEL_KAIMING(kaiming_uniform_),
    REEL_KAIMING(kaiming_normal_),
    REEL_BIND("init.calculate_gain(str nonlinearity, float? param=None)",
              init::calculate_gain(nonlinearity(a, 0, "calculate_gain"), a.optional_real(1).value_or(0.01))),
};

}  // namespace

std::span<const Binding> init_bindings() { return bindings; }

}  // namespace reel::eval
