// y = n * weight + bias, where n = (x - mean) / sqrt(variance + eps) for each channel.

#include <array>

#include "ops/elementwise.hpp"
#include "ops/windows.hpp"
#include "reel/autograd/fused.hpp"
#include "reel/autograd/ops/functional/pooling.hpp"

namespace reel {

using namespace detail;

namespace {

struct Settings {
  bool from_batch;
  double eps;
  bool relu;
  Size2d pool;
};

/// The saved values that the gradient reads.
struct Saved {
  const Tensor &x, &weight, &bias, &mean, &inverse_deviation;
};

using Gradients = std::array<Tensor, 3>;

Gradients plain_gradients(Tensor g, const Saved& saved, const Settings& settings) {
  const Tensor& x = saved.x;
  Dims others{0};
  for (int dim = 2; dim < x.dim(); ++dim) others.push_back(dim);
  const Shape channel_shape = DimSet("batch_norm", others, x.dim()).collapse(x.shape());
  const auto per_channel = [&](const Tensor& values) { return values.reshape(channel_shape); };

  // The batch's statistics depend on x, so a second derivative needs them on the tape.
  const Tensor centered = x - (settings.from_batch ? x.mean(others, keepdim) : per_channel(saved.mean));
  const Tensor inverse = settings.from_batch
                             ? rsqrt((centered * centered).mean(others, keepdim) + settings.eps)
                             : per_channel(saved.inverse_deviation);
  const Tensor n = centered * inverse;
  const Tensor gain = saved.weight.defined() ? inverse * per_channel(saved.weight) : inverse;
  if (settings.relu) {
    const Tensor y =
        relu(saved.bias.defined() ? centered * gain + per_channel(saved.bias) : centered * gain).detach();
    if (settings.pool != 1)
      g = max_pool2d_gradient(g.to(y), y, {.size = settings.pool, .stride = settings.pool});
    g = relu_gradient(g, y);
  }
  const Tensor own =
      settings.from_batch ? g - g.mean(others, keepdim) - n * (g * n).mean(others, keepdim) : g;
  return {own * gain, (g * n).sum(others), g.sum(others)};
}

kernels::BatchNorm kernel_arguments(const Array& mean, const Array& inverse_deviation, const Tensor& weight,
                                    const Tensor& bias, const Settings& settings) {
  const auto dense = [&](const Tensor& values) {
    return values.defined() ? kernels::as_dense(values.array(), mean.dtype()) : Array();
  };
  return {mean,          inverse_deviation, dense(weight), dense(bias), settings.from_batch,
          settings.relu, settings.pool};
}

Gradients fused_gradients(const Tensor& g, const Saved& saved, const Settings& settings,
                          bool input_is_needed) {
  const Array& x = saved.x.array();
  const Array& mean = saved.mean.array();
  const kernels::NormGrads grads{
      input_is_needed ? Array::empty(x.shape(), x.dtype(), x.device(), image_format(x)) : Array(),
      Array::empty_like(mean), Array::empty_like(mean)};
  kernels::backend(x).batch_norm_grad(
      grads, g.array(), x,
      kernel_arguments(mean, saved.inverse_deviation.array(), saved.weight, saved.bias, settings));
  return {Tensor(grads.input), Tensor(grads.weight), Tensor(grads.bias)};
}

void check_arguments(const Call& call, const BatchNormOptions& options) {
  const Array& input = call[0];
  require_floating("batch_norm", input.dtype());
  if (input.rank() < 2) fail("batch_norm: the input is {}; it must be [N, C, ...]", input.shape());
  constexpr const char* names[] = {"input", "weight", "bias", "running_mean", "running_var"};
  for (int i = 1; i < call.input_count(); ++i) {
    const Array& values = call.optional(i);
    if (!values.defined()) continue;
    if (values.shape() != Shape(input.size(1))) {
      fail("batch_norm: the input {} has {} channels, and the {} is {}; change num_features", input.shape(),
           input.size(1), names[i], values.shape());
    }
    if (values.dtype() != input.dtype() && values.dtype() != compute_type(input.dtype())) {
      fail("batch_norm: the input is {}, and the {} is {}; convert one with to(dtype)", input.dtype(),
           names[i], values.dtype());
    }
    if (i >= 3 && call.is_recorded() && call.tensor(i).requires_grad())
      fail("batch_norm: the {} requires grad, and has none; detach it", names[i]);
    if (i >= 3 && options.training && values.overlaps_itself())
      fail("batch_norm: elements of the {} share memory; clone it", names[i]);
  }
  if (call.optional(3).defined() != call.optional(4).defined() ||
      (!options.training && !call.optional(3).defined())) {
    fail("batch_norm: it needs both running_mean and running_var, or, in training, neither");
  }
  if (options.training && input.numel() > 0 && input.numel() == input.size(1)) {
    fail(
        "batch_norm: {} has one value for each channel, which has no variance; train on a larger batch, or "
        "call eval()",
        input.shape());
  }
  if (!(options.eps >= 0)) fail("batch_norm: eps is {}; it must be 0 or more", options.eps);
}

void move_towards(const Array& running, const Array& batch, double momentum) {
  map_into(running, Formula::lerp, running, batch, number_array(momentum));
  running.storage()->bump_version();
}

/// The mean and the variance to normalise by, in new memory.
std::pair<Array, Array> statistics(const Call& call, const BatchNormOptions& options) {
  const Array& input = call[0];
  const DType wide = compute_type(input.dtype());
  if (!options.training) return {kernels::copy_of(call[3], wide), kernels::copy_of(call[4], wide)};
  const Array mean = call.allocate(input.size(1), wide);
  const Array variance = call.allocate(input.size(1), wide);
  if (input.numel() == 0) {
    call.backend().fill(mean, 0);
    call.backend().fill(variance, 1);
    return {mean, variance};
  }
  call.backend().channel_moments(mean, variance, input);
  if (call.optional(3).defined()) {
    const double count = static_cast<double>(input.numel()) / static_cast<double>(input.size(1));
    const Array unbiased = Array::empty_like(variance);
    map_into(unbiased, Formula::mul, variance, number_array(count / (count - 1)));
    move_towards(call[3], mean, options.momentum);
    move_towards(call[4], unbiased, options.momentum);
  }
  return {mean, variance};
}

Tensor normalize(const Op& op, const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                 const BatchNormOptions& options, bool relu, Size2d pool, Site site) {
  Call call(op, site, input, options.weight, options.bias, running_mean, running_var);
  check_arguments(call, options);
  call.tell("training", options.training);
  const auto [mean, inverse_deviation] = statistics(call, options);
  map_into(inverse_deviation, Formula::add, inverse_deviation, number_array(options.eps));
  map_into(inverse_deviation, Formula::rsqrt, inverse_deviation);

  Shape shape = input.shape();
  if (pool != 1) shape = {shape[0], shape[1], shape[2] / pool.height, shape[3] / pool.width};
  const Settings settings{options.training, options.eps, relu, pool};
  Array out = call.allocate(shape, input.dtype(), image_format(call[0]));
  call.backend().batch_norm(
      out, call[0], kernel_arguments(mean, inverse_deviation, options.weight, options.bias, settings));

  call.keep(mean);
  call.keep(inverse_deviation);
  call.keep(relu ? call.optional(2) : Array());  // only the ReLU's gradient depends on the bias
  return call.joint_result(
      std::move(out),
      [settings](const Tensor& g, const Needed& needed, const Input<0>& x, const Input<1>& weight,
                 const Kept<0>& saved_mean, const Kept<1>& inverse, const Kept<2>& bias) {
        const Saved saved{x, weight, bias, saved_mean, inverse};
        return needs_plain_formula() ? plain_gradients(g, saved, settings)
                                     : fused_gradients(g, saved, settings, needed[0]);
      });
}

}  // namespace

Tensor batch_norm(const Tensor& input, const Tensor& running_mean, const Tensor& running_var,
                  const BatchNormOptions& options, Site site) {
  static constexpr Op op{"batch_norm",
                         "dx = (g - mean(g) - n * mean(g * n)) * weight / deviation for n = (x - mean(x)) / "
                         "deviation, dweight = sum(g * n), dbias = sum(g)"};
  static constexpr Op by_running_statistics{"batch_norm",
                                            "dx = g * weight / deviation for the running mean and deviation, "
                                            "dweight = sum(g * (x - mean) / deviation), dbias = sum(g)"};
  if (input.shape() == Shape(0)) return input.clone(site);  // no samples, so no channels to check
  return normalize(options.training ? op : by_running_statistics, input, running_mean, running_var, options,
                   false, 1, site);
}

Tensor detail::batch_norm_relu_pool(const Tensor& input, const Tensor& running_mean,
                                    const Tensor& running_var, const BatchNormOptions& options, Size2d pool,
                                    Site site) {
  static constexpr Op op{"batch_norm_relu_pool", "max_pool2d's, then relu's, then batch_norm's"};
  static constexpr Op unpooled{"batch_norm_relu", "relu's, then batch_norm's"};
  const bool tiles = pool != 1 && input.dim() == 4 && pool.height > 0 && pool.width > 0 &&
                     input.size(2) % pool.height == 0 && input.size(3) % pool.width == 0;
  const Tensor out = normalize(tiles ? op : unpooled, input, running_mean, running_var, options, true,
                               tiles ? pool : 1, site);
  return tiles || pool == 1 ? out : max_pool2d(out, pool, {}, site);
}

}  // namespace reel
