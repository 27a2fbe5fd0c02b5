// The optimizers' steps: one pass over each parameter, and one parallel loop over all of them.

#include <cmath>

#include "cpu/cpu_backend.hpp"
#include "cpu/end_to_end.hpp"
#include "cpu/threads.hpp"
#include "reel/core/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/optimizers.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

template <class T>
void sgd_run(const SgdSlot& slot, const Sgd& options, std::int64_t begin, std::int64_t end) {
  using V = Lanes<T>;
  const Sgd sgd = options;
  T* const parameter = slot.parameter.data<T>();
  const T* const grad = slot.grad.data<T>();
  T* const velocity = sgd.momentum != 0 ? slot.velocity.data<T>() : nullptr;
  const bool first_step = velocity && *slot.steps.data<float>() == 1;
  for (std::int64_t i = begin; i < end; i += V::count) {
    const std::int64_t valid = end - i;
    const V p = V::load(parameter + i, valid);
    V g = V::load(grad + i, valid) * (sgd.maximize ? -1 : 1);
    if (sgd.weight_decay != 0) g = fma(V(sgd.weight_decay), p, g);
    if (velocity) {
      const V v = first_step ? g : fma(V(1 - sgd.dampening), g, V::load(velocity + i, valid) * sgd.momentum);
      v.store(velocity + i, valid);
      g = sgd.nesterov ? fma(V(sgd.momentum), v, g) : v;
    }
    fma(V(-sgd.lr), g, p).store(parameter + i, valid);
  }
}

template <class T>
void adam_run(const AdamSlot& slot, const Adam& adam, std::int64_t begin, std::int64_t end) {
  using V = Lanes<T>;
  T* const parameter = slot.parameter.data<T>();
  const T* const grad = slot.grad.data<T>();
  T* const mean = slot.mean.data<T>();
  T* const mean_square = slot.mean_square.data<T>();
  T* const max_mean_square = data_or_null<T>(slot.max_mean_square);

  // Both averages start at 0, and are divided by the weight that their terms have in all so far.
  const double steps = *slot.steps.data<float>();
  const V minus_step_size = -adam.lr / (1 - std::pow(adam.beta1, steps));
  const V root_correction = 1 / std::sqrt(1 - std::pow(adam.beta2, steps));
  const bool decay_in_grad = !adam.decoupled_weight_decay && adam.weight_decay != 0;
  const V shrink = adam.decoupled_weight_decay ? 1 - adam.lr * adam.weight_decay : 1;
  const V decay = adam.weight_decay;
  const V sign = adam.maximize ? -1 : 1;
  const V new_share1 = 1 - adam.beta1;
  const V new_share2 = 1 - adam.beta2;
  const V beta1 = adam.beta1;
  const V beta2 = adam.beta2;
  const V eps = adam.eps;
  const auto update = [&](std::int64_t i, std::int64_t valid, bool is_plain) HWY_ATTR
      __attribute__((always_inline)) {
        const V p = V::load(parameter + i, valid);
        V g = V::load(grad + i, valid);
        if (!is_plain) g = decay_in_grad ? fma(decay, p, g * sign) : g * sign;
        const V m = fma(new_share1, g, V::load(mean + i, valid) * beta1);
        V v = fma(new_share2 * g, g, V::load(mean_square + i, valid) * beta2);
        m.store(mean + i, valid);
        v.store(mean_square + i, valid);
        if (!is_plain && max_mean_square) {
          const V most = V::load(max_mean_square + i, valid);
          v = select(v < most, most, v);
          v.store(max_mean_square + i, valid);
        }
        fma(minus_step_size, m / fma(sqrt(v), root_correction, eps), p * shrink).store(parameter + i, valid);
      };
  // The usual options get a loop without their tests.
  std::int64_t i = begin;
  if (!decay_in_grad && !adam.maximize && !max_mean_square) {
    for (; i + V::count <= end; i += V::count) update(i, V::count, true);
  }
  for (; i < end; i += V::count) update(i, end - i, false);
}

template <class T>
void rmsprop_run(const RmsPropSlot& slot, const RmsProp& rmsprop, std::int64_t begin, std::int64_t end) {
  using V = Lanes<T>;
  T* const parameter = slot.parameter.data<T>();
  const T* const grad = slot.grad.data<T>();
  T* const mean_square = slot.mean_square.data<T>();
  T* const mean = data_or_null<T>(slot.mean);
  T* const velocity = data_or_null<T>(slot.velocity);

  const bool decays = rmsprop.weight_decay != 0;
  const V decay = rmsprop.weight_decay;
  const V sign = rmsprop.maximize ? -1 : 1;
  const V alpha = rmsprop.alpha;
  const V new_share = 1 - rmsprop.alpha;
  const V eps = rmsprop.eps;
  const V momentum = rmsprop.momentum;
  const V minus_lr = -rmsprop.lr;
  for (std::int64_t i = begin; i < end; i += V::count) {
    const std::int64_t valid = end - i;
    const V p = V::load(parameter + i, valid);
    V g = V::load(grad + i, valid) * sign;
    if (decays) g = fma(decay, p, g);
    V square = fma(new_share * g, g, V::load(mean_square + i, valid) * alpha);
    square.store(mean_square + i, valid);
    if (mean) {
      const V m = fma(new_share, g, V::load(mean + i, valid) * alpha);
      m.store(mean + i, valid);
      square = relu(fma(-m, m, square));  // under a steady gradient, rounding can take it below 0
    }
    V change = g / (sqrt(square) + eps);
    if (velocity) {
      change = fma(momentum, V::load(velocity + i, valid), change);
      change.store(velocity + i, valid);
    }
    fma(minus_lr, change, p).store(parameter + i, valid);
  }
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {
namespace {

template <class Slot, class Options>
using RunFunction = void (*)(const Slot&, const Options&, std::int64_t begin, std::int64_t end);

/// Lays the parameters end to end, and shares out the elements. `arrays` are the slot's members of the
/// parameter's dtype, the gradient first; 16-bit ones are stepped as float copies.
template <class Slot, class Options>
void step_all(std::span<const Slot> slots, const Options& options, const Array& skip,
              RunFunction<Slot, Options> on_floats, RunFunction<Slot, Options> on_doubles,
              std::initializer_list<Array Slot::*> arrays) {
  if (skip.defined() && *skip.data<float>() != 0) return;
  const auto is_narrow = [](const Slot& slot) { return element_size(slot.parameter.dtype()) < 4; };
  std::int64_t total = 0;
  for (const Slot& slot : slots) {
    if (is_narrow(slot)) {
      Slot wide = slot;
      for (const auto array : arrays) wide.*array = as_dtype(slot.*array, float32);
      step_all<Slot>({&wide, 1}, options, {}, on_floats, on_doubles, arrays);
      for (const auto array : std::span(arrays).subspan(1)) {
        if ((slot.*array).defined()) backend(Device()).copy(slot.*array, wide.*array);
      }
      continue;
    }
    if (slot.steps.defined()) *slot.steps.template data<float>() += 1;
    total += slot.parameter.numel();
  }
  const auto size_of = [&](const Slot& slot) { return is_narrow(slot) ? 0 : slot.parameter.numel(); };
  parallel_for(total, elements_per_piece, Subnormals::flush, [&](std::int64_t begin, std::int64_t end) {
    for_each_run(slots, size_of, begin, end, [&](const Slot& slot, std::int64_t first, std::int64_t last) {
      (slot.parameter.dtype() == float64 ? on_doubles : on_floats)(slot, options, first, last);
    });
  });
}

}  // namespace

void CpuBackend::sgd_step(std::span<const SgdSlot> slots, const Sgd& sgd, const Array& skip) const {
  step_all(slots, sgd, skip, REEL_SIMD(sgd_run<float>), REEL_SIMD(sgd_run<double>),
           {&SgdSlot::grad, &SgdSlot::parameter, &SgdSlot::velocity});
}

void CpuBackend::adam_step(std::span<const AdamSlot> slots, const Adam& adam, const Array& skip) const {
  step_all(slots, adam, skip, REEL_SIMD(adam_run<float>), REEL_SIMD(adam_run<double>),
           {&AdamSlot::grad, &AdamSlot::parameter, &AdamSlot::mean, &AdamSlot::mean_square,
            &AdamSlot::max_mean_square});
}

void CpuBackend::rmsprop_step(std::span<const RmsPropSlot> slots, const RmsProp& rmsprop,
                              const Array& skip) const {
  step_all(slots, rmsprop, skip, REEL_SIMD(rmsprop_run<float>), REEL_SIMD(rmsprop_run<double>),
           {&RmsPropSlot::grad, &RmsPropSlot::parameter, &RmsPropSlot::mean_square, &RmsPropSlot::mean,
            &RmsPropSlot::velocity});
}

}  // namespace reel::kernels::cpu
#endif
