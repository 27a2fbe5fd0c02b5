#include "quantized/packed_layer.hpp"

#include <algorithm>
#include <cmath>

#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "reel/nn/quantized_access.hpp"

namespace reel::detail {
namespace {

bool is_scale(float scale) { return std::isnormal(scale) && scale > 0; }

}  // namespace

void QuantizedAccess::pack(nn::QuantizedLayer& layer) { layer.packed_->of(layer); }

void require_cpu_for_int8(const char* who, const char* what, const Tensor& tensor) {
  if (!tensor.device().is_cpu())
    fail("{}: {} is on {}, and int8 layers run only on the CPU; move it there", who, what, tensor.device());
}

std::shared_ptr<const PackedLayer::Packed> PackedLayer::of(const nn::QuantizedLayer& layer) {
  decltype(seen_) now;
  std::ranges::transform(
      std::array<const Tensor*, 7>{&layer.weight, &layer.weight_scale, &layer.bias, &layer.input_scale,
                                   &layer.input_zero_point, &layer.given_.scale, &layer.given_.zero_point},
      now.begin(), [](const Tensor* tensor) {
        if (!tensor->defined()) return Seen();
        const Array& array = tensor->array();
        return Seen{array.storage(), array.data(), array.storage()->version()};
      });
  const std::lock_guard lock(mutex_);
  if (!packed_ || now != seen_ || packed_->filters.words != kernels::best_int8_words()) {
    packed_ = std::make_shared<const Packed>(pack(layer));
    seen_ = std::move(now);
  }
  return packed_;
}

void PackedLayer::check(const char* buffer, const Tensor& tensor, const Shape& shape) const {
  if (!tensor.defined() || tensor.shape() != shape)
    fail("{}: {} must be {}; give it a tensor of that shape", name_, buffer, shape);
  require_cpu_for_int8(name_, "the layer", tensor);
}

kernels::ByteScale PackedLayer::byte_scale(const Tensor& scale, const Tensor& zero_point) const {
  check("the scale of an input", scale, {});
  check("the zero point of an input", zero_point, {});
  const auto step = scale.item<float>();
  const auto zero = zero_point.item<double>();
  if (!is_scale(step) || !(zero >= 0 && zero <= UINT8_MAX)) {
    fail("{}: an input has the scale {} and the zero point {}; use a positive, finite scale, and 0 to 255",
         name_, step, zero);
  }
  return {step, static_cast<std::int32_t>(zero)};
}

PackedLayer::Packed PackedLayer::pack(const nn::QuantizedLayer& layer) const {
  const Unwatched unwatched;
  check("weight", layer.weight, shape_);
  check("weight_scale", layer.weight_scale, {shape_[0]});
  check("bias", layer.bias, {shape_[0]});
  if (layer.weight.dtype() != int8)
    fail("{}: the weight is {}; it must be int8", name_, layer.weight.dtype());
  const kernels::ByteScale input = byte_scale(layer.input_scale, layer.input_zero_point);
  const std::vector<float> scales = layer.weight_scale.to_vector<float>();
  const std::vector<float> biases = layer.bias.to_vector<float>();
  for (std::size_t i = 0; i < scales.size(); ++i) {
    if (!is_scale(scales[i]) || !is_scale(scales[i] * input.scale) || !std::isfinite(biases[i])) {
      fail(
          "{}: output {} has the weight_scale {} and the bias {}; both must be finite, and the scale "
          "positive",
          name_, i, scales[i], biases[i]);
    }
  }
  Array weight = layer.weight.array();
  if (weight.rank() == 2) weight = weight.unsqueeze(2).unsqueeze(3);
  auto filters = pack_int8_filters(weight, scales, biases, convolution_, input, kernels::best_int8_words());
  if (!filters) {
    fail("{}: a sum over {} inputs could overflow 32 bits; skip this layer, so that it stays in float32",
         name_, shape_.numel() / shape_[0]);
  }
  return {std::move(*filters), layer.given_.scale.defined()
                                   ? byte_scale(layer.given_.scale, layer.given_.zero_point)
                                   : kernels::ByteScale()};
}

}  // namespace reel::detail
