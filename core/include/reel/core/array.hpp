#pragma once

#include <cstdint>

#include "reel/core/device.hpp"
#include "reel/core/dims.hpp"
#include "reel/core/dtype.hpp"
#include "reel/core/ref.hpp"
#include "reel/core/storage.hpp"

namespace reel {

/// How the dimensions are ordered in memory. Shapes are the same in both.
enum class MemoryFormat : std::uint8_t { contiguous, channels_last };
// PyTorch's names for them.
inline constexpr MemoryFormat contiguous_format = MemoryFormat::contiguous;
inline constexpr MemoryFormat channels_last = MemoryFormat::channels_last;

/// A window on a Storage that knows nothing of gradients. Element (i, j, ...) lies
/// `offset + i * strides[0] + j * strides[1] + ...` elements into the storage.
///
/// Copying an Array shares its memory. Methods trust their arguments; Tensor's ops check them.
class Array {
 public:
  /// No array at all, as for an absent bias.
  Array() = default;
  Array(Ref<Storage> storage, std::int64_t offset, const Shape& shape, const Strides& strides, DType dtype)
      : storage_(std::move(storage)), offset_(offset), shape_(shape), strides_(strides), dtype_(dtype) {}

  /// New, uninitialised memory. Throws Error for a negative size, or one too large to count.
  static Array empty(const Shape& shape, DType dtype, Device device = {},
                     MemoryFormat format = contiguous_format);
  /// New memory in the shape of `like`, with the dimensions in the same order in memory.
  static Array empty_like(const Array& like, DType dtype, Device device);
  static Array empty_like(const Array& like) { return empty_like(like, like.dtype(), like.device()); }

  // What it is made of.
  bool defined() const { return static_cast<bool>(storage_); }
  const Ref<Storage>& storage() const { return storage_; }
  std::int64_t offset() const { return offset_; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  DType dtype() const { return dtype_; }
  Device device() const { return storage_->device(); }
  int rank() const { return shape_.size(); }
  std::int64_t size(int dim) const { return shape_[dim]; }
  std::int64_t stride(int dim) const { return strides_[dim]; }
  std::int64_t numel() const { return shape_.numel(); }

  /// The address of element (0, 0, ...).
  template <class T = void>
  T* data() const {
    void* first = static_cast<std::byte*>(storage_->data()) + offset_ * element_size(dtype_);
    return static_cast<T*>(first);
  }

  /// Whether the elements fill one block of memory, in that order.
  bool is_contiguous(MemoryFormat format = contiguous_format) const;
  /// Whether the elements fill one block of memory, in whatever order of dimensions.
  bool is_dense() const;
  /// Whether two of the elements may share an address, as they do after `expand`.
  bool overlaps_itself() const;
  /// Whether both step through memory alike, so that one flat loop can walk both.
  bool has_layout_of(const Array& other) const;

  // Views. None touches an element.
  Array as_strided(const Shape& shape, const Strides& strides, std::int64_t offset) const {
    return {storage_, offset, shape, strides, dtype_};
  }
  Array slice(int dim, std::int64_t start, std::int64_t length, std::int64_t step = 1) const;
  Array select(int dim, std::int64_t index) const;
  Array permute(const Dims& order) const;
  Array transpose(int a, int b) const;
  Array unsqueeze(int dim) const;
  Array expand(const Shape& shape) const;
  /// The same elements in another shape; undefined when no strides can express that.
  Array try_view(const Shape& shape) const;

 private:
  Ref<Storage> storage_;
  std::int64_t offset_ = 0;
  Shape shape_;
  Strides strides_;
  DType dtype_ = float32;
};

}  // namespace reel
