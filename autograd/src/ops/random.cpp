#include "reel/autograd/ops/random.hpp"

#include <cmath>

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "ops/new_leaf.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/ops/functional/dropout.hpp"
#include "reel/core/type_info.hpp"

namespace reel {

using namespace detail;
using kernels::Distribution;

namespace {

RandomState reserve(Generator* generator, std::int64_t count) {
  return (generator ? *generator : default_generator()).advance(static_cast<std::uint64_t>(count));
}

Array drawn(Array out, Distribution distribution, Scalar a, Scalar b, Generator* generator) {
  kernels::backend(out).random(distribution, out, reserve(generator, out.numel()), a, b);
  return out;
}

Tensor new_standard(const Op& op, Distribution distribution, const Shape& shape, const RandomOptions& options,
                    Site site) {
  Call call(op, site);
  require_floating(op.name, options.dtype.value_or(float32));
  return new_leaf(call,
                  drawn(allocate_new(call, shape, float32, options), distribution, 0, 1, options.generator),
                  options);
}

/// Refuses a dtype that would round, or wrap, some of the integers from `low` to `last`.
void require_whole_range(const char* op, std::int64_t low, std::int64_t last, DType dtype) {
  IntegerInfo held{.max = 1, .min = 0};
  if (is_floating_point(dtype)) {
    held.max = static_cast<std::int64_t>(2 / finfo(dtype).eps);
    held.min = -held.max;
  } else if (dtype != bool_) {
    held = iinfo(dtype);
  }
  if (low < held.min || last > held.max)
    fail("{}: {} cannot hold every integer from {} to {}; use a wider dtype", op, dtype, low, last);
}

/// Keeps or drops the parts of the input that one element of `mask_shape` broadcasts to.
Tensor drop(const Op& op, const Tensor& input, const Shape& mask_shape, double p, bool training, Site site) {
  if (!(p >= 0) || p > 1) fail("{}: p is {}; it is a probability, from 0 to 1", op.name, p);
  if (!training || p == 0) return input;
  Call call(op, site, input);
  require_floating(op.name, call[0].dtype());
  call.tell("p", p);
  const Array factors = drawn(call.allocate(mask_shape, input.dtype()), Distribution::bernoulli, 1 - p,
                              p < 1 ? 1 / (1 - p) : 0, nullptr);
  Array out = Array::empty_like(call[0]);
  map_into(out, Formula::mul, call[0], factors);
  call.keep(factors);
  return call.result(std::move(out), [](const Tensor& g, const Kept<0>& factors) { return g * factors; });
}

RandomOptions like(const Tensor& x, RandomOptions options) {
  options.dtype = options.dtype.value_or(x.dtype());
  options.device = options.device.value_or(x.device());
  return options;
}

/// For weights [rows, classes].
Tensor draw_places(const Tensor& weights, std::int64_t count, bool replacement, Generator* generator) {
  const RandomOptions options{float64, weights.device(), false, generator};
  const Tensor chances = weights.to(float64);
  if (!(isfinite(chances) & (chances >= 0)).all().item<bool>())
    fail("multinomial: a weight is negative, infinite or NaN; use softmax to make probabilities");
  const std::int64_t needed = replacement ? 1 : count;
  if (!((chances > 0).sum(1) >= needed).all().item<bool>()) {
    fail("multinomial: a row has fewer than {} weights above 0; draw fewer, or with replacement", needed);
  }
  if (!replacement) {
    // Let each class arrive after an exponential wait at its own rate, and take the first to come.
    return where(chances > 0, log(chances) - log(-log(rand(chances.shape(), options))).clamp_max(1000),
                 -HUGE_VAL)
        .topk(count, 1)
        .indices;
  }
  const Tensor bounds = (chances / chances.amax(1, keepdim)).cumsum(1);
  const Tensor points = rand({weights.size(0), count}, options) * bounds.narrow(1, -1, 1);
  const Tensor places = empty(points.shape(), {int64, weights.device()});
  kernels::backend(places.array()).search_sorted(places.array(), bounds.array(), points.array());
  return places.clamp_max_(weights.size(1) - 1);
}

Tensor overwrite(const Op& op, const Tensor& x, Distribution distribution, double a, double b,
                 Generator* generator, Site site) {
  Call call(op, InPlace::into(x, site), x);
  if (distribution != Distribution::bernoulli) require_floating(op.name, x.dtype());
  const Array* own = x.is_contiguous() ? call.direct_destination(x.shape(), x.dtype()) : nullptr;
  if (own) call.moves(x.numel(), x.dtype());
  return call.result(drawn(own ? *own : call.allocate(x.shape(), x.dtype()), distribution, a, b, generator),
                     zero_gradient);
}

}  // namespace

Tensor rand(const Shape& shape, const RandomOptions& options, Site site) {
  static constexpr Op op{"rand"};
  return new_standard(op, Distribution::uniform, shape, options, site);
}

Tensor randn(const Shape& shape, const RandomOptions& options, Site site) {
  static constexpr Op op{"randn"};
  return new_standard(op, Distribution::normal, shape, options, site);
}

Tensor rand_like(const Tensor& x, const RandomOptions& options, Site site) {
  return rand(x.shape(), like(x, options), site);
}
Tensor randn_like(const Tensor& x, const RandomOptions& options, Site site) {
  return randn(x.shape(), like(x, options), site);
}

Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape, const RandomOptions& options,
               Site site) {
  static constexpr Op op{"randint"};
  Call call(op, site);
  if (low >= high)
    fail("randint: there is no integer from {} up to and without {}; put the lower bound first", low, high);
  Array out = allocate_new(call, shape, int64, options);
  require_whole_range(op.name, low, high - 1, out.dtype());
  return new_leaf(call, drawn(std::move(out), Distribution::integers, low, high, options.generator), options);
}

Tensor randperm(std::int64_t count, const RandomOptions& options, Site site) {
  static constexpr Op op{"randperm"};
  Call call(op, site);
  Array order = allocate_new(call, count, int64, options);
  require_whole_range(op.name, 0, count - 1, order.dtype());
  kernels::backend(order).random_permutation(order, reserve(options.generator, count));
  return new_leaf(call, std::move(order), options);
}

Tensor uniform_(const Tensor& x, double from, double to, Generator* generator, Site site) {
  static constexpr Op op{"uniform_", "dx = 0"};
  if (!(from <= to) || !std::isfinite(to - from))
    fail("uniform_: {} to {} is no range; give finite bounds, the lower first", from, to);
  return overwrite(op, x, Distribution::uniform, from, to, generator, site);
}

Tensor normal_(const Tensor& x, double mean, double std, Generator* generator, Site site) {
  static constexpr Op op{"normal_", "dx = 0"};
  if (!(std >= 0)) fail("normal_: the deviation is {}; it must be 0 or more", std);
  return overwrite(op, x, Distribution::normal, mean, std, generator, site);
}

Tensor bernoulli_(const Tensor& x, double p, Generator* generator, Site site) {
  static constexpr Op op{"bernoulli_", "dx = 0"};
  if (!(p >= 0) || p > 1) fail("bernoulli_: p is {}; it is a probability, from 0 to 1", p);
  return overwrite(op, x, Distribution::bernoulli, p, 1, generator, site);
}

Tensor bernoulli(const Tensor& probabilities, Generator* generator, Site site) {
  static constexpr Op op{"bernoulli", "dx = 0"};
  Call call(op, site, probabilities);
  require_floating(op.name, call[0].dtype());
  const auto draw = [&] {
    if (!((probabilities >= 0) & (probabilities <= 1)).all().item<bool>())
      fail("bernoulli: a probability is not from 0 to 1; use sigmoid or clamp");
    const Tensor p = widened(probabilities);
    return (rand_like(p, {.generator = generator}) < p).to(probabilities.dtype());
  };
  return call.result(call.compose(draw), zero_gradient);
}

Tensor multinomial(const Tensor& weights, std::int64_t count, Flag replacement, Generator* generator,
                   Site site) {
  static constexpr Op op{"multinomial"};
  Call call(op, site, weights);
  require_floating(op.name, call[0].dtype());
  if (weights.dim() < 1 || weights.dim() > 2 || weights.size(-1) == 0) {
    fail("multinomial: the weights are {}; they must be [classes] or [rows, classes], with some classes",
         weights.shape());
  }
  if (count < 1) fail("multinomial: {} samples cannot be drawn; ask for 1 or more", count);
  return call.result(call.compose([&] {
    if (weights.dim() == 2) return draw_places(weights, count, replacement, generator);
    return draw_places(weights.unsqueeze(0), count, replacement, generator).squeeze(0);
  }));
}

Tensor dropout(const Tensor& input, double p, bool training, Site site) {
  static constexpr Op op{"dropout", "dx = g / (1 - p) where x was kept, else 0"};
  return drop(op, input, input.shape(), p, training, site);
}

Tensor dropout2d(const Tensor& input, double p, bool training, Site site) {
  static constexpr Op op{"dropout2d", "dx = g / (1 - p) in the channels that were kept, else 0"};
  if (input.dim() < 2)
    fail("dropout2d: the input is {}; it must be [N, C, ...], or use dropout", input.shape());
  Shape channels = Shape::filled(input.dim(), 1);
  channels[0] = input.size(0);
  channels[1] = input.size(1);
  return drop(op, input, channels, p, training, site);
}

}  // namespace reel
