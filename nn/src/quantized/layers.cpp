#include "quantized/packed_layer.hpp"
#include "reel/autograd/function.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/quantize.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/kernels/backend.hpp"
#include "reel/nn/quantized.hpp"
#include "repr.hpp"
#include "window.hpp"

namespace reel::nn {
namespace {

/// norm(w x + b) = (gain w) x + gain (b - mean) + beta, where gain = gamma / sqrt(var + eps).
void fold(const char* layer, const BatchNorm& norm, Tensor& weight, Tensor& bias) {
  if (!norm.running_mean.defined() || !norm.running_var.defined())
    fail("{}: a batch norm without running statistics cannot be folded in; leave it a layer of its own",
         layer);
  if (norm.num_features() != weight.size(0)) {
    fail("{}: the layer has {} outputs and the batch norm {} features; give the one that follows it", layer,
         weight.size(0), norm.num_features());
  }
  const auto plain = [](const Tensor& tensor) { return tensor.to(Device(), float32); };
  Tensor gain = (plain(norm.running_var) + norm.options().eps).rsqrt();
  if (norm.weight.defined()) gain = gain * plain(norm.weight);
  Shape per_output = Shape::filled(weight.dim(), 1);
  per_output[0] = weight.size(0);
  weight = weight * gain.view(per_output);
  bias = (bias - plain(norm.running_mean)) * gain;
  if (norm.bias.defined()) bias = bias + plain(norm.bias);
}

/// The rows, or the columns, that a filter spans beyond its first.
std::int64_t overhang(Size2d kernel_size, const Conv2dOptions& options, std::int64_t Size2d::* axis) {
  return options.dilation.*axis * (kernel_size.*axis - 1);
}

kernels::Convolution convolution_of(const Tensor& weight, const Conv2dOptions& options) {
  const Size2d size = weight.dim() == 4 ? Size2d(weight.size(2), weight.size(3)) : Size2d(1);
  const Size2d half{overhang(size, options, &Size2d::height) / 2,
                    overhang(size, options, &Size2d::width) / 2};
  return {{size, options.stride, options.padding.is_same() ? half : options.padding.size(), options.dilation},
          options.groups};
}

/// Stands on the tape, since a gradient that was silently dropped would look like 0.
struct NoGradient : autograd::Function<NoGradient> {
  static Tensor forward(autograd::Context&, const Tensor&, const Tensor* result) { return *result; }
  static Tensor backward(autograd::Context&, const Tensor&) {
    fail("backward: an int8 layer has no gradient; detach its output, or use the float32 model");
  }
};

/// `compute(may_give_bytes)`, as an op on x.
template <class Compute>
Tensor without_gradient(const Tensor& x, Site site, const Compute& compute) {
  const bool is_recorded = is_grad_enabled() && x.requires_grad();
  Tensor result;
  {
    const detail::Unwatched unwatched;
    result = compute(!is_recorded);
  }
  return is_recorded ? NoGradient::apply(Operand(x, site), &result) : result;
}

}  // namespace

QuantizedLayer::QuantizedLayer(const char* layer, const Tensor& float_weight, const Tensor& float_bias,
                               InputRange range, const Conv2dOptions& geometry,
                               const QuantizedLayerOptions& options)
    : weight(buffer("weight", {})),
      weight_scale(buffer("weight_scale", {})),
      bias(buffer("bias", {})),
      input_scale(buffer("input_scale", {})),
      input_zero_point(buffer("input_zero_point", {})),
      layer_(layer),
      relu_(options.relu),
      max_pool_(options.max_pool),
      packed_(std::make_unique<detail::PackedLayer>(layer, float_weight.shape(),
                                                    convolution_of(float_weight, geometry))) {
  const detail::Unwatched unwatched;
  detail::require_cpu_for_int8(layer, "the float layer", float_weight);
  detail::check_at_least(layer, "max_pool", max_pool_, 1);
  if (float_weight.numel() == 0)
    fail("{}: the weight {} is empty; keep the float layer", layer, float_weight.shape());
  const Tensor ends = tensor({range.min, range.max}, {.device = Device()});
  if (!(range.min <= range.max) || !isfinite(ends).all().item<bool>())
    fail("{}: the input's range is {} to {}; give finite numbers, the least first", layer, range.min,
         range.max);

  Tensor folded = float_weight.detach().to(float32);
  bias = float_bias.defined() ? float_bias.detach().to(float32).clone()
                              : zeros({folded.size(0)}, {.device = Device()});
  if (options.batch_norm) fold(layer, *options.batch_norm, folded, bias);
  if (!isfinite(folded).all().item<bool>() || !isfinite(bias).all().item<bool>())
    fail("{}: the weights hold NaN or an infinity; quantize a model that has not diverged", layer);
  const QuantizedTensor filters = reel::quantize(folded, {.axis = 0, .symmetric = true});
  const QuantizedTensor input = reel::quantize(ends, {.dtype = uint8});
  weight = filters.values.contiguous();
  weight_scale = filters.scale;
  input_scale = input.scale;
  input_zero_point = input.zero_point;
  packed_->of(*this);
}

QuantizedLayer::QuantizedLayer(QuantizedLayer&& other) noexcept = default;
QuantizedLayer::~QuantizedLayer() = default;

Tensor QuantizedLayer::convolve(const Tensor& images, const Shape& shape, bool may_give_bytes) {
  detail::require_cpu_for_int8(layer_, "the input", images);
  if (!images.is_floating_point() && !(taken_.scale.defined() && images.dtype() == uint8))
    fail("{}: the input is {}; convert it to float32", layer_, images.dtype());
  if (!images.is_floating_point() &&
      !(taken_.scale.is_same(input_scale) && taken_.zero_point.is_same(input_zero_point)))
    fail(
        "{}: the layer before it rounds by an input_scale or input_zero_point that has been replaced; change "
        "them with copy_",
        layer_);
  const auto packed = packed_->of(*this);
  Array input =
      kernels::as_dense(images.array(), images.is_floating_point() ? float32 : uint8, channels_last);
  if (images.is_floating_point()) {
    Array bytes = Array::empty(input.shape(), uint8, Device(), channels_last);
    if (!quantize_to_bytes(bytes, input, packed->filters.input))
      fail("{}: the input holds NaN, which no integer stands for; replace it first", layer_);
    input = std::move(bytes);
  }
  // In training a dropout between the two would be active.
  const bool gives_bytes = may_give_bytes && given_.scale.defined() && !is_training();
  Array out = Array::empty(shape, gives_bytes ? uint8 : float32, Device(), channels_last);
  int8_conv2d(out, input, packed->filters, {relu_, max_pool_, packed->output});
  return Tensor(std::move(out));
}

std::string QuantizedLayer::quantization_repr() const {
  return text("{}{}{}", relu_ ? ", relu=True" : "",
              max_pool_ == Size2d(1) ? "" : ", max_pool=" + detail::python_size(max_pool_),
              given_.scale.defined() ? ", output=uint8" : "");
}

QuantizedLinear::QuantizedLinear(const Linear& linear, InputRange range, const QuantizedLayerOptions& options)
    : QuantizedLayer("QuantizedLinear", linear.weight, linear.bias, range, {}, options) {
  if (options.max_pool != Size2d(1)) fail("QuantizedLinear: max_pool is for convolutions; leave it out");
}

Tensor QuantizedLinear::forward(const Tensor& x) {
  if (x.dim() == 0 || x.size(-1) != in_features()) {
    fail("QuantizedLinear: the input is {}; its last size must be in_features, {}", x.shape(), in_features());
  }
  const std::int64_t rows = x.numel() / in_features();
  Shape shape = x.shape();
  shape[x.dim() - 1] = out_features();
  return without_gradient(x, call_site(), [&](bool may_give_bytes) {
    return convolve(x.reshape({rows, in_features(), 1, 1}), {rows, out_features(), 1, 1}, may_give_bytes)
        .view(shape);
  });
}

std::string QuantizedLinear::extra_repr() const {
  return text("in_features={}, out_features={}{}", in_features(), out_features(), quantization_repr());
}

QuantizedConv2d::QuantizedConv2d(const Conv2d& conv, InputRange range, const QuantizedLayerOptions& options)
    : QuantizedLayer("QuantizedConv2d", conv.weight, conv.bias, range, conv.options(), options),
      options_(conv.options()) {
  if (options_.padding_mode != PaddingMode::zeros)
    fail("QuantizedConv2d: only padding with zeros is supported; call `pad` first, or keep the float layer");
}

Tensor QuantizedConv2d::forward(const Tensor& x) {
  if ((x.dim() != 3 && x.dim() != 4) || x.size(-3) != in_channels()) {
    fail("QuantizedConv2d: the input is {}; it must be images [N, {}, H, W], or one [{}, H, W]", x.shape(),
         in_channels(), in_channels());
  }
  const auto results_along = [&](std::int64_t size, std::int64_t Size2d::* axis) {
    const std::int64_t beyond = overhang(kernel_size(), options_, axis);
    const std::int64_t room =
        size - 1 + (options_.padding.is_same() ? 0 : 2 * options_.padding.size().*axis - beyond);
    const std::int64_t results =
        size == 0 || room < 0 ? 0 : (room / options_.stride.*axis + 1) / max_pool_.*axis;
    if (results == 0) {
      fail(
          "QuantizedConv2d: the input {} is too small for the kernel {} and the pooling {}; use larger "
          "images",
          x.shape(), kernel_size(), max_pool_);
    }
    return results;
  };
  return without_gradient(x, call_site(), [&](bool may_give_bytes) {
    const Tensor images = x.dim() == 3 ? x.unsqueeze(0) : x;
    const Tensor y = convolve(images,
                              {images.size(0), out_channels(), results_along(x.size(-2), &Size2d::height),
                               results_along(x.size(-1), &Size2d::width)},
                              may_give_bytes);
    return x.dim() == 3 ? y.squeeze(0) : y;
  });
}

std::string QuantizedConv2d::extra_repr() const {
  std::string repr =
      text("{}, {}, kernel_size={}, stride={}, padding={}", in_channels(), out_channels(),
           detail::python_tuple(kernel_size()), detail::python_tuple(options_.stride),
           options_.padding.is_same() ? "same" : detail::python_tuple(options_.padding.size()));
  if (options_.dilation != Size2d(1)) repr += ", dilation=" + detail::python_tuple(options_.dilation);
  if (options_.groups != 1) repr += text(", groups={}", options_.groups);
  return repr + quantization_repr();
}

}  // namespace reel::nn
