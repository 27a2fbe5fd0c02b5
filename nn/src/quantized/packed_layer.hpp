#pragma once

#include <array>
#include <memory>
#include <mutex>

#include "reel/kernels/int8.hpp"
#include "reel/nn/quantized.hpp"

namespace reel::detail {

/// A quantized layer's buffers as the kernel takes them. They are packed again when one has changed.
class PackedLayer {
 public:
  struct Packed {
    kernels::Int8Filters filters;
    kernels::ByteScale output;
  };

  PackedLayer(const char* name, const Shape& shape, const kernels::Convolution& convolution)
      : name_(name), shape_(shape), convolution_(convolution) {}

  /// Throws Error for buffers that the kernel cannot take.
  std::shared_ptr<const Packed> of(const nn::QuantizedLayer& layer);

 private:
  /// It holds the storage, so that no other can take its address.
  struct Seen {
    Ref<Storage> storage;
    const void* data = nullptr;
    std::uint64_t version = 0;
    friend bool operator==(const Seen&, const Seen&) = default;
  };

  Packed pack(const nn::QuantizedLayer& layer) const;
  void check(const char* buffer, const Tensor& tensor, const Shape& shape) const;
  kernels::ByteScale byte_scale(const Tensor& scale, const Tensor& zero_point) const;

  const char* name_;
  Shape shape_;
  kernels::Convolution convolution_;
  std::mutex mutex_;
  std::array<Seen, 7> seen_;
  std::shared_ptr<const Packed> packed_;
};

/// What `nn::quantize` may do to the layers that it makes.
struct QuantizedAccess {
  /// From now on `layer` may give uint8, rounded as `next` would round it, and `next` takes that as it is.
  /// The result of the two together keeps its bits.
  static void hand_bytes(nn::QuantizedLayer& layer, nn::QuantizedLayer& next) {
    // The same tensors, so that loading new values for one layer serves both.
    layer.given_ = next.taken_ = {next.input_scale, next.input_zero_point};
  }
  /// Checks the buffers and packs the weight, which a call otherwise does if they have changed.
  static void pack(nn::QuantizedLayer& layer) { layer.packed_->of(layer); }
};

/// Throws Error for a tensor on a GPU.
void require_cpu_for_int8(const char* who, const char* what, const Tensor& tensor);

}  // namespace reel::detail
