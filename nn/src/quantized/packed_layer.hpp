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

/// Throws Error for a tensor on a GPU.
void require_cpu_for_int8(const char* who, const char* what, const Tensor& tensor);

}  // namespace reel::detail
