// A scaler's iteration: scale, unscale, step, update.

#include "reel/amp/grad_scaler.hpp"

#include <utility>

#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/backend.hpp"
#include "reel/optim/announce.hpp"
#include "scaler_parts.hpp"

namespace reel::amp {
namespace {

[[noreturn]] void refuse_closure(const char* op, const optim::Optimizer& optimizer) {
  fail(
      "{}: {} would step with a closure, whose gradients cannot be unscaled and checked; train in bfloat16 "
      "or float32 without a scaler, or run backward yourself with an optimizer such as Adam",
      op, optimizer.name());
}

void check_gradients(const char* op, const optim::Optimizer& optimizer, const StateDict& names) {
  bool has_gradient = false;
  for (std::size_t i = 0; i < optimizer.parameters().size(); ++i) {
    const Tensor& parameter = optimizer.parameters()[i];
    if (!parameter.grad().defined()) continue;
    has_gradient = true;
    if (parameter.dtype() == float16 || parameter.grad().dtype() == float16) {
      fail(
          "{}: {} is float16, so unscaling would make its small gradients vanish; keep the master weights in "
          "float32, and let amp::Autocast do the casting",
          op, detail::describe_parameter(parameter, i, names));
    }
  }
  if (!has_gradient) {
    fail(
        "{}: none of the {} parameters of this {} has a gradient; call zero_grad before "
        "scaler.scale(loss).backward(), and leave out an optimizer that the loss does not reach",
        op, optimizer.parameters().size(), optimizer.name());
  }
}

}  // namespace

Tensor GradScaler::scale(const Tensor& loss, Site site) {
  if (!loss.defined() || !loss.is_floating_point()) {
    fail("GradScaler::scale: the loss is {}; pass a floating-point tensor",
         loss.defined() ? to_string(loss.dtype()) : "undefined");
  }
  if (!is_enabled()) return loss;
  State& own = state();
  if (!own.is_placed) {
    for (Tensor* kept : {&own.scale, &own.growth_tracker, &own.skipped_steps, &own.consecutive_skips})
      *kept = kept->to(loss.device(), site);
    own.is_placed = true;
  }
  const Tensor wide = loss.to(promote_types(loss.dtype(), float32), site);
  Tensor scaled = mul(wide, own.scale.to(loss.device(), site), site);
  if (detail::is_observed()) detail::notify(&Observer::loss_scaled, scaled, site);
  if (scaled.requires_grad()) {
    scaled.register_hook([iteration = std::weak_ptr(own.current)](const Tensor&) {
      if (const auto alive = iteration.lock()) alive->note_scaled_backward();
    });
  } else {
    own.current->note_scaled_by_hand();
  }
  return scaled;
}

std::vector<Tensor> GradScaler::scale(const std::vector<Tensor>& losses, Site site) {
  std::vector<Tensor> scaled;
  scaled.reserve(losses.size());
  for (const Tensor& loss : losses) scaled.push_back(scale(loss, site));
  return scaled;
}

void GradScaler::unscale(optim::Optimizer& optimizer, Site site) {
  if (!is_enabled()) return;
  constexpr const char* op = "GradScaler::unscale";
  if (const auto* pass = state().current->pass_of(optimizer)) {
    if (pass->stepped) {
      fail(
          "{}: this {} has already stepped since the last update; unscale before step, and end with update()",
          op, optimizer.name());
    }
    fail(
        "{}: the gradients of this {} are already unscaled; unscale once, after the last backward, and end "
        "each iteration with step and update()",
        op, optimizer.name());
  }
  unscale_for(op, optimizer, site);
}

void GradScaler::unscale_for(const char* op, optim::Optimizer& optimizer, Site site) {
  State& own = state();
  if (optimizer.needs_closure()) refuse_closure(op, optimizer);
  if (!own.current->has_scaled_gradients()) {
    fail(
        "{}: no scaled loss has run backward since the last update; call scaler.scale(loss).backward() in "
        "place of loss.backward()",
        op);
  }
  check_gradients(op, optimizer, own.names);
  const detail::Section timed =
      detail::announce(OptimizerEvent::Kind::unscale, "unscale", optimizer.parameters(), site);
  const NoGrad paused;
  own.current->unscale(optimizer, own.scale, site);
}

void GradScaler::step(optim::Optimizer& optimizer, Site site) {
  if (!is_enabled()) return optimizer.step(site);
  constexpr const char* op = "GradScaler::step";
  detail::Iteration& iteration = *state().current;
  if (!iteration.pass_of(optimizer)) unscale_for(op, optimizer, site);
  detail::Iteration::Pass& pass = *iteration.pass_of(optimizer);
  if (pass.stepped) {
    fail("{}: this {} has already stepped since the last update; call update() at the end of each iteration",
         op, optimizer.name());
  }
  if (const auto index = iteration.first_scaled_again(pass, optimizer)) {
    fail(
        "{}: {} has been given a scaled gradient since this {} was unscaled; unscale after the last "
        "backward, or call update() to give up this iteration and begin anew",
        op, detail::describe_parameter(optimizer.parameters()[*index], *index, state().names),
        optimizer.name());
  }
  optimizer.step_unless(pass.skip, site);
  pass.stepped = true;
}

Tensor GradScaler::step(optim::Optimizer& optimizer, const optim::Closure& closure, Site site) {
  if (is_enabled()) refuse_closure("GradScaler::step", optimizer);
  return optimizer.step(closure, site);
}

void GradScaler::update(Site site) {
  if (is_enabled()) end_iteration({}, site);
}

void GradScaler::update(double new_scale, Site site) {
  if (!is_enabled()) return;
  detail::check_scale("GradScaler::update", "new_scale", new_scale);
  end_iteration(full({}, new_scale, {.dtype = float32, .device = state().scale.device()}, site), site);
}

void GradScaler::update(const Tensor& new_scale, Site site) {
  if (!is_enabled()) return;
  if (!new_scale.defined() || new_scale.numel() != 1 || !new_scale.is_floating_point()) {
    fail("GradScaler::update: new_scale is {}; pass a number, or a floating-point tensor of one element",
         new_scale.defined() ? text("{} {}", new_scale.dtype(), new_scale.shape()) : "undefined");
  }
  end_iteration(new_scale, site);
}

void GradScaler::end_iteration(const Tensor& new_scale, Site site) {
  State& own = state();
  const NoGrad paused;
  const Tensor overflow = own.current->finish(site);
  if (!overflow.defined() && !new_scale.defined()) {
    fail(
        "GradScaler::update: no optimizer has stepped since the last update; call scaler.step(optimizer) "
        "first, and when accumulating, update only after a step");
  }
  if (overflow.defined()) {
    const bool adapts = !new_scale.defined();
    kernels::backend(overflow.device())
        .update_loss_scale({.scale = adapts ? own.scale.array() : Array(),
                            .growth_tracker = adapts ? own.growth_tracker.array() : Array(),
                            .skipped_steps = own.skipped_steps.array(),
                            .consecutive_skips = own.consecutive_skips.array(),
                            .growth_factor = options_.growth_factor,
                            .backoff_factor = options_.backoff_factor,
                            .growth_interval = options_.growth_interval},
                           overflow.array());
    own.scale.array().storage()->bump_version();
  }
  if (new_scale.defined())
    own.scale.copy_(new_scale.to(own.scale.device(), site).reshape(Shape{}, site), site);
  own.previous = std::exchange(own.current, std::make_shared<detail::Iteration>());
  if (overflow.defined()) stop_if_stalled(site);
}

// A run of skips grows by at most one an update, so the host knows how long it need not look.
void GradScaler::stop_if_stalled(Site site) {
  const std::int64_t limit = options_.max_consecutive_skips;
  if (limit == 0 || --state().until_look > 0) return;
  const std::int64_t skips = consecutive_skips(site);
  state().until_look = limit - skips;
  if (skips < limit) return;
  fail(
      "GradScaler::update: the last {} steps were all skipped, and the scale has fallen to {:g}; the first "
      "gradient that is not finite is that of {}; look for NaN in the data and for an overflow in the "
      "forward pass, lower the learning rate, or use bfloat16 (max_consecutive_skips sets this limit)",
      skips, get_scale(site), first_nonfinite(site).value_or("no parameter"));
}

}  // namespace reel::amp
