// y = n * weight + bias, where n = (x - mean) / sqrt(variance + eps) for each group of each sample.

#include <array>

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "reel/autograd/ops/functional/normalization.hpp"

namespace reel {

using namespace detail;

namespace {

using Gradients = std::array<Tensor, 3>;

/// The statistics depend on x, so a second derivative needs them on the tape.
Gradients plain_gradients(const Tensor& grad, const Tensor& input, const Tensor& weight, std::int64_t groups,
                          double eps) {
  const std::int64_t channels = input.size(1);
  const Shape grouped{input.size(0), groups, channels / groups, input.shape().slice(2, input.dim()).numel()};
  const Dims group{2, 3};
  const Tensor x = widened(input).reshape(grouped);
  const Tensor g = widened(grad).reshape(grouped);
  const Tensor centered = x - x.mean(group, keepdim);
  const Tensor inverse = rsqrt((centered * centered).mean(group, keepdim) + eps);
  const Tensor n = centered * inverse;
  const Tensor h = weight.defined() ? g * weight.reshape({groups, channels / groups, 1}) : g;
  const Tensor own = h - h.mean(group, keepdim) - n * (h * n).mean(group, keepdim);
  return {(own * inverse).reshape(input.shape()), (g * n).sum({0, 3}).flatten(), g.sum({0, 3}).flatten()};
}

Gradients fused_gradients(const Array& g, const Array& x, const kernels::SampleNorm& norm,
                          bool input_is_needed) {
  const auto per_channel = [&] { return Array::empty(x.size(1), norm.mean.dtype(), x.device()); };
  const kernels::NormGrads grads{
      input_is_needed ? Array::empty(x.shape(), x.dtype(), x.device(), image_format(x)) : Array(),
      per_channel(), per_channel()};
  kernels::backend(x).group_norm_grad(grads, g, x, norm);
  return {Tensor(grads.input), Tensor(grads.weight), Tensor(grads.bias)};
}

void check_arguments(const Call& call, std::int64_t groups) {
  const Array& input = call[0];
  require_floating("group_norm", input.dtype());
  if (input.rank() < 2 || input.shape().slice(1, input.rank()).numel() == 0)
    fail("group_norm: the input is {}; it must be [N, C, ...], with no size of 0 but N", input.shape());
  if (groups < 1 || input.size(1) % groups != 0) {
    fail("group_norm: the {} channels of {} cannot be shared among {} groups; use a number that divides them",
         input.size(1), input.shape(), groups);
  }
  if (input.numel() == groups)
    fail("group_norm: {} has one value for each group, which has no variance; use fewer groups",
         input.shape());
  for (const int i : {1, 2}) {
    const Array& values = call.optional(i);
    const char* const name = i == 1 ? "weight" : "bias";
    if (!values.defined()) continue;
    if (values.shape() != Shape(input.size(1))) {
      fail("group_norm: the input {} has {} channels, and the {} is {}; change num_channels", input.shape(),
           input.size(1), name, values.shape());
    }
    if (values.dtype() != input.dtype() && values.dtype() != compute_type(input.dtype()))
      fail("group_norm: the input is {}, and the {} is {}; convert one with to(dtype)", input.dtype(), name,
           values.dtype());
  }
}

}  // namespace

Tensor group_norm(const Tensor& input, std::int64_t num_groups, const NormOptions& options, Site site) {
  static constexpr Op op = listed_op("group_norm",
                                     "dx = (h - mean(h) - n * mean(h * n)) / deviation for h = g * weight "
                                     "and n = (x - mean(x)) / deviation, dweight = "
                                     "sum(g * n), dbias = sum(g)");
  Call call(op, site, input, options.weight, options.bias);
  check_arguments(call, num_groups);
  const DType wide = compute_type(input.dtype());
  const kernels::SampleNorm norm{
      call.allocate({input.size(0), num_groups}, wide), call.allocate({input.size(0), num_groups}, wide),
      kernels::as_dense(call.optional(1), wide), kernels::as_dense(call.optional(2), wide), options.eps};
  Array out = call.allocate(input.shape(), call[0].dtype(), image_format(call[0]));
  call.backend().group_norm(out, call[0], norm);
  call.keep(norm.mean);
  call.keep(norm.inverse_deviation);
  return call.joint_result(std::move(out), [eps = options.eps](const Tensor& g, const Needed& needed,
                                                               const Input<0>& x, const Input<1>& weight,
                                                               const Kept<0>& mean, const Kept<1>& inverse) {
    if (needs_plain_formula()) return plain_gradients(g, x, weight, mean.size(1), eps);
    const Array gains = weight.defined() ? kernels::as_dense(weight.array(), mean.dtype()) : Array();
    return fused_gradients(g.array(), x.array(), {mean.array(), inverse.array(), gains, {}, eps}, needed[0]);
  });
}

}  // namespace reel
