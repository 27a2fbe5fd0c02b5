// torch.optim, clipping, and GradScaler

#include "binding.hpp"
#include "optimizer_object.hpp"
#include "reel/amp/grad_scaler.hpp"
#include "reel/optim/adam.hpp"
#include "reel/optim/clip_grad.hpp"
#include "reel/optim/rmsprop.hpp"
#include "reel/optim/sgd.hpp"

namespace reel::eval {
namespace {

template <class Optimizer, class Options>
std::shared_ptr<Object> make_optimizer(const Arguments& a, const Options& options) {
  return std::make_shared<OptimizerObject>(std::make_unique<Optimizer>(a.tensors(0), options));
}

optim::Optimizer& optimizer(const Value& value) {
  return static_cast<OptimizerObject*>(value.object())->optimizer();
}

/// A signature cannot spell the default, which is (0.9, 0.999).
std::pair<double, double> betas(const Value& given) {
  if (given.is_none()) return optim::AdamOptions().betas;
  const Values& items = given.sequence()->items();
  if (items.size() != 2) fail("betas must be two numbers, not {}", items.size());
  return {items[0].as<Scalar>()->to<double>(), items[1].as<Scalar>()->to<double>()};
}

struct ScalerObject : Object {
  explicit ScalerObject(const amp::GradScalerOptions& options) : scaler(options) {}
  std::string type_name() const override { return "GradScaler"; }
  amp::GradScaler scaler;
};

/// The options start at argument `first`. The device before them does not matter: it scales on any.
std::shared_ptr<Object> make_scaler(const Arguments& a, int first) {
  return std::make_shared<ScalerObject>(amp::GradScalerOptions{
      a.real(first), a.real(first + 1), a.real(first + 2), a.integer(first + 3), a.flag(first + 4)});
}

amp::GradScaler& scaler(const Arguments& a) { return static_cast<ScalerObject*>(a[0].object())->scaler; }

#define REEL_ADAM(name, weight_decay)                                                              \
  REEL_BIND(#name                                                                                  \
            "(Tensors params, float lr=0.001, numbers? betas=None, float eps=1e-08, float "        \
            "weight_decay=" #weight_decay ", bool amsgrad=False, *, bool maximize=False)",         \
            make_optimizer<optim::name>(a, optim::name##Options{a.real(1), betas(a[2]), a.real(3), \
                                                                a.real(4), a.flag(5), a.flag(6)}))
#define REEL_SCALER_OPTIONS                                                                                 \
  "float init_scale=65536.0, float growth_factor=2.0, float backoff_factor=0.5, int growth_interval=2000, " \
  "bool enabled=True)"

constexpr Binding bindings[] = {
    REEL_BIND("SGD(Tensors params, float lr=0.001, float momentum=0, float dampening=0, float "
              "weight_decay=0, bool nesterov=False, *, bool maximize=False)",
              make_optimizer<optim::SGD>(
                  a, optim::SGDOptions{a.real(1), a.real(2), a.real(3), a.real(4), a.flag(5), a.flag(6)})),
    REEL_ADAM(Adam, 0),
    REEL_ADAM(AdamW, 0.01),
    REEL_BIND("RMSprop(Tensors params, float lr=0.01, float alpha=0.99, float eps=1e-08, float "
              "weight_decay=0, float momentum=0, bool centered=False, *, bool maximize=False)",
              make_optimizer<optim::RMSprop>(a, optim::RMSpropOptions{.lr = a.real(1),
                                                                      .alpha = a.real(2),
                                                                      .eps = a.real(3),
                                                                      .weight_decay = a.real(4),
                                                                      .momentum = a.real(5),
                                                                      .centered = a.flag(6),
                                                                      .maximize = a.flag(7)})),
    REEL_BIND_ACTION("method.step(Optimizer self)", optimizer(a[0]).step()),
    REEL_BIND_ACTION("method.zero_grad(Optimizer self, bool set_to_none=True)",
                     optimizer(a[0]).zero_grad(a.flag(1))),

    REEL_BIND("clip_grad_norm_(Tensor|Tensors parameters, float max_norm, float norm_type=2.0, bool "
              "error_if_nonfinite=False)",
              optim::clip_grad_norm_(a.tensors(0), a.real(1), {a.real(2), a.flag(3)})),
    REEL_BIND_ACTION("clip_grad_value_(Tensor|Tensors parameters, float clip_value)",
                     optim::clip_grad_value_(a.tensors(0), a.real(1))),

    REEL_BIND("GradScaler amp.GradScaler(device device='cuda', " REEL_SCALER_OPTIONS, make_scaler(a, 1)),
    REEL_BIND("cuda.amp.GradScaler cpu.amp.GradScaler(" REEL_SCALER_OPTIONS, make_scaler(a, 0)),
    REEL_BIND("method.scale(GradScaler self, Tensor outputs)", scaler(a).scale(a.tensor(1))),
    REEL_BIND("method.scale(GradScaler self, Tensors outputs)", scaler(a).scale(a.tensors(1))),
    REEL_BIND_ACTION("method.unscale_(GradScaler self, Optimizer optimizer)",
                     scaler(a).unscale(optimizer(a[1]))),
    REEL_BIND_ACTION("method.step(GradScaler self, Optimizer optimizer)", scaler(a).step(optimizer(a[1]))),
    REEL_BIND_ACTION("method.update(GradScaler self, float? new_scale=None)",
                     a[1].is_none() ? scaler(a).update() : scaler(a).update(a.real(1))),
    REEL_BIND("method.get_scale(GradScaler self)", scaler(a).get_scale()),
    REEL_BIND("method.is_enabled(GradScaler self)", scaler(a).is_enabled()),
};

}  // namespace

std::span<const Binding> optimizer_bindings() { return bindings; }

}  // namespace reel::eval
