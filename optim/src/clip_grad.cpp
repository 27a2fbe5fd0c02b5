#include "reel/optim/clip_grad.hpp"

#include <algorithm>
#include <cmath>

#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/backend.hpp"
#include "reel/optim/announce.hpp"
#include "reel/optim/gradients.hpp"

namespace reel::optim {
namespace {

void check_arguments(const char* op, const std::vector<Tensor>& parameters, const char* name, double limit) {
  if (!(limit >= 0)) fail("{}: {} is {}; use 0 or more", op, name, limit);
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    if (!parameters[i].defined()) fail("{}: parameter {} is undefined; leave it out", op, i);
    if (!parameters[i].is_floating_point() && parameters[i].grad().defined())
      fail("{}: parameter {} has a gradient of {}; use a floating-point dtype", op, i, parameters[i].dtype());
  }
}

Tensor joint_norm(std::span<const Array> arrays, double order) {
  const bool wide = std::ranges::any_of(arrays, [](const Array& array) { return array.dtype() == float64; });
  Array norm = Array::empty({}, wide ? float64 : float32, arrays.front().device());
  kernels::backend(norm).joint_norm(norm, arrays, order);
  return Tensor(std::move(norm));
}

/// The norm of the norms of parts. For order 0, which counts, it matters that PyTorch's parts are the
/// tensors.
Tensor total_norm(std::span<const Array> grads, double order, Site site) {
  std::vector<Array> norms;
  const auto add_part = [&](std::span<const Array> part) {
    norms.push_back(joint_norm(part, order).to(grads.front().device(), site).array());
  };
  if (order == 0) {
    for (const Array& grad : grads) add_part({&grad, 1});
  } else {
    detail::for_each_device(grads, add_part);
    if (norms.size() == 1) return Tensor(norms.front());
  }
  return joint_norm(norms, order);
}

}  // namespace

Tensor clip_grad_norm_(const std::vector<Tensor>& parameters, double max_norm,
                       const ClipGradNormOptions& options, Site site) {
  constexpr const char* op = "clip_grad_norm_";
  check_arguments(op, parameters, "max_norm", max_norm);
  if (std::isnan(options.norm_type)) fail("{}: norm_type is nan; use a number, or INFINITY", op);
  const detail::Section timed = detail::announce(OptimizerEvent::Kind::clip, op, parameters, site, max_norm);
  const NoGrad paused;
  const std::vector<Array> grads = detail::own_gradients(parameters);
  if (grads.empty()) return zeros({}, {}, site);

  Tensor norm = total_norm(grads, options.norm_type, site);
  if (options.error_if_nonfinite) {
    if (const auto value = norm.item<double>(site); !std::isfinite(value)) {
      fail(
          "{}: the gradients' norm of order {} is {}, so they cannot be clipped; skip this step, or lower "
          "the learning rate",
          op, options.norm_type, value);
    }
  }
  const Tensor factor = div(max_norm, norm.add(1e-6, site), site).clamp_max(1, site);
  detail::for_each_device(grads, [&](std::span<const Array> run) {
    kernels::backend(run.front()).scale_all(run, factor.to(run.front().device(), site).array());
  });
  for (const Array& grad : grads) {
    grad.storage()->bump_version();
    if (detail::is_observed()) detail::work_done.bytes += 3 * detail::distinct_bytes(grad);
  }
  return norm;
}

void clip_grad_value_(const std::vector<Tensor>& parameters, double clip_value, Site site) {
  check_arguments("clip_grad_value_", parameters, "clip_value", clip_value);
  const detail::Section timed =
      detail::announce(OptimizerEvent::Kind::clip, "clip_grad_value_", parameters, site, clip_value);
  const NoGrad paused;
  for (const Array& grad : detail::own_gradients(parameters))
    Tensor(grad).clamp_(-clip_value, clip_value, site);
}

}  // namespace reel::optim
