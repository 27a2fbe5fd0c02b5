// y = n * weight + bias, where n = (x - mean) / sqrt(variance + eps) over each sample's last dimensions.
// An RMS norm takes the mean for 0.

#include <array>

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "reel/autograd/ops/functional/normalization.hpp"
#include "reel/core/type_info.hpp"

namespace reel {

using namespace detail;

namespace {

struct Settings {
  int rank;  ///< of the normalised shape
  bool centers;
  double eps;

  Shape normalized(const Shape& shape) const { return shape.slice(shape.size() - rank, shape.size()); }
  /// A row for each sample.
  Shape as_rows(const Shape& shape) const {
    return {shape.slice(0, shape.size() - rank).numel(), normalized(shape).numel()};
  }
};

using Gradients = std::array<Tensor, 3>;

Gradients plain_gradients(const Tensor& grad, const Tensor& input, const Tensor& weight,
                          const Settings& settings) {
  const Shape rows = settings.as_rows(input.shape());
  const auto centered = [&](const Tensor& values) {
    return settings.centers ? values - values.mean(1, keepdim) : values;
  };
  const Tensor g = widened(grad).reshape(rows);
  const Tensor x = centered(widened(input).reshape(rows));
  const Tensor inverse = rsqrt((x * x).mean(1, keepdim) + settings.eps);
  const Tensor n = x * inverse;
  const Tensor h = weight.defined() ? g * weight.reshape(rows[1]) : g;
  const Shape shape = settings.normalized(input.shape());
  return {((centered(h) - n * (h * n).mean(1, keepdim)) * inverse).reshape(input.shape()),
          (g * n).sum(0).reshape(shape), g.sum(0).reshape(shape)};
}

Array dense_or_none(const Tensor& values, DType dtype) {
  return values.defined() ? kernels::as_dense(values.array(), dtype) : Array();
}

Gradients fused_gradients(const Array& g, const Array& x, const kernels::SampleNorm& norm,
                          const Settings& settings, bool input_is_needed) {
  const Shape rows = settings.as_rows(x.shape());
  const Array of_input = input_is_needed ? Array::empty(x.shape(), x.dtype(), x.device()) : Array();
  const Array of_weight = Array::empty(settings.normalized(x.shape()), compute_type(x.dtype()), x.device());
  const Array of_bias = Array::empty_like(of_weight);
  kernels::backend(x).layer_norm_grad({input_is_needed ? reshaped(of_input, rows) : Array(),
                                       reshaped(of_weight, rows[1]), reshaped(of_bias, rows[1])},
                                      reshaped(g, rows), reshaped(x, rows), norm);
  return {Tensor(of_input), Tensor(of_weight), Tensor(of_bias)};
}

void check_arguments(const Call& call, const Shape& shape, const Settings& settings) {
  const Array& input = call[0];
  require_floating(call.name(), input.dtype());
  if (shape.empty())
    fail("{}: normalized_shape is empty; give the sizes of the last dimensions", call.name());
  if (shape.size() > input.rank() || settings.normalized(input.shape()) != shape)
    fail("{}: the input {} does not end in the normalized_shape {}; change that, or transpose the input",
         call.name(), input.shape(), shape);
  for (const int i : {1, 2}) {
    const Array& values = call.optional(i);
    if (!values.defined()) continue;
    const char* const name = i == 1 ? "weight" : "bias";
    if (values.shape() != shape)
      fail("{}: the {} is {}; it must have the normalized_shape, {}", call.name(), name, values.shape(),
           shape);
    if (values.dtype() != input.dtype() && values.dtype() != compute_type(input.dtype()))
      fail("{}: the input is {}, and the {} is {}; convert one with to(dtype)", call.name(), input.dtype(),
           name, values.dtype());
  }
}

Tensor normalize_samples(const Op& op, const Tensor& input, const Shape& shape, const NormOptions& options,
                         bool centers, Site site) {
  Call call(op, site, input, options.weight, options.bias);
  const Settings settings{shape.size(), centers, options.eps};
  check_arguments(call, shape, settings);
  const Shape rows = settings.as_rows(call[0].shape());
  const DType wide = compute_type(call[0].dtype());
  const kernels::SampleNorm norm{centers ? call.allocate(rows[0], wide) : Array(),
                                 call.allocate(rows[0], wide), dense_or_none(call.tensor(1), wide),
                                 dense_or_none(call.tensor(2), wide), options.eps};
  Array out = call.allocate(call[0].shape(), call[0].dtype());
  call.backend().layer_norm(reshaped(out, rows), reshaped(call[0], rows), norm);

  call.keep(norm.mean);
  call.keep(norm.inverse_deviation);
  return call.joint_result(
      std::move(out), [settings](const Tensor& g, const Needed& needed, const Input<0>& x,
                                 const Input<1>& weight, const Kept<0>& mean, const Kept<1>& inverse) {
        if (needs_plain_formula()) return plain_gradients(g, x, weight, settings);
        const kernels::SampleNorm saved{dense_or_none(mean, inverse.dtype()), inverse.array(),
                                        dense_or_none(weight, inverse.dtype())};
        return fused_gradients(g.array(), x.array(), saved, settings, needed[0]);
      });
}

}  // namespace

Tensor layer_norm(const Tensor& input, const Shape& normalized_shape, const NormOptions& options, Site site) {
  static constexpr Op op = listed_op("layer_norm",
                                     "dx = (h - mean(h) - n * mean(h * n)) / deviation for h = g * weight "
                                     "and n = (x - mean(x)) / deviation, dweight = "
                                     "sum(g * n), dbias = sum(g)");
  return normalize_samples(op, input, normalized_shape, options, true, site);
}

Tensor rms_norm(const Tensor& input, const Shape& normalized_shape, const RmsNormOptions& options,
                Site site) {
  static constexpr Op op =
      listed_op("rms_norm",
                "dx = (h - n * mean(h * n)) / rms for h = g * weight and n = x / rms, dweight = sum(g * n)");
  require_floating(op.name, input.dtype());
  const double eps = options.eps.value_or(finfo(compute_type(input.dtype())).eps);
  return normalize_samples(op, input, normalized_shape, {.weight = options.weight, .eps = eps}, false, site);
}

}  // namespace reel
