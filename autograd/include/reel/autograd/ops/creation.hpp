#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <type_traits>
#include <vector>

#include "reel/autograd/tensor.hpp"

// New tensors.

namespace reel {

/// The options of the functions that make a tensor.
struct TensorOptions {
  /// When left out: float32, or what the values or the `_like` tensor suggest.
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
};

/// Uninitialised.
Tensor empty(const Shape& shape, const TensorOptions& options = {}, Site site = {});
/// Filled with 0.
Tensor zeros(const Shape& shape, const TensorOptions& options = {}, Site site = {});
/// Filled with 1.
Tensor ones(const Shape& shape, const TensorOptions& options = {}, Site site = {});
/// Filled with the value.
Tensor full(const Shape& shape, Scalar value, const TensorOptions& options = {}, Site site = {});

// With x's shape, dtype, device and order in memory.
Tensor empty_like(const Tensor& x, const TensorOptions& options = {}, Site site = {});
Tensor zeros_like(const Tensor& x, const TensorOptions& options = {}, Site site = {});
Tensor ones_like(const Tensor& x, const TensorOptions& options = {}, Site site = {});
Tensor full_like(const Tensor& x, Scalar value, const TensorOptions& options = {}, Site site = {});

/// From `start`, up to and without `end`; int64 when all the arguments are integers.
Tensor arange(Scalar end, const TensorOptions& options = {}, Site site = {});
Tensor arange(Scalar start, Scalar end, const TensorOptions& options = {}, Site site = {});
Tensor arange(Scalar start, Scalar end, Scalar step, const TensorOptions& options = {}, Site site = {});

/// `steps` evenly spaced values, with both ends.
Tensor linspace(Scalar start, Scalar end, std::int64_t steps, const TensorOptions& options = {},
                Site site = {});
/// Ones on the diagonal.
Tensor eye(std::int64_t size, const TensorOptions& options = {}, Site site = {});
Tensor eye(std::int64_t rows, std::int64_t columns, const TensorOptions& options = {}, Site site = {});

/// The options of from_blob.
struct BlobOptions {
  /// When left out, the pointer's own type, or float32 for `void*`.
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
  /// In elements; contiguous when left out.
  std::optional<Strides> strides = {};
  /// Called with the pointer when the last tensor that uses the memory goes, and never if `from_blob` throws.
  /// It must not throw. Without one, the program must keep the memory alive.
  std::function<void(void*)> deleter = {};
};

namespace detail {
[[noreturn]] void refuse_blob_dtype(DType own, DType wanted);
}

/// A tensor that shares the program's own memory, which must be aligned for its dtype.
Tensor from_blob(void* data, const Shape& shape, const BlobOptions& options = {}, Site site = {});
template <Number T>
Tensor from_blob(T* data, const Shape& shape, BlobOptions options = {}, Site site = {}) {
  static_assert(!std::is_const_v<T>, "a tensor can be written to; copy constant data with tensor(span)");
  if (options.dtype.value_or(dtype_of<T>()) != dtype_of<T>())
    detail::refuse_blob_dtype(dtype_of<T>(), *options.dtype);
  options.dtype = dtype_of<T>();
  return from_blob(static_cast<void*>(data), shape, options, site);
}

namespace detail {

Tensor copy_values(const void* values, DType dtype, const Shape& shape, const TensorOptions& options,
                   Site site);
Tensor copy_values(const Scalar* values, const Shape& shape, const TensorOptions& options, Site site);

template <Number T>
Tensor copy_values(const T* values, const Shape& shape, const TensorOptions& options, Site site) {
  if constexpr (has_dtype<T>) {
    return copy_values(values, dtype_of<T>(), shape, options, site);
  } else {
    const std::vector<std::conditional_t<std::is_integral_v<T>, std::int64_t, double>> wide(
        values, values + shape.numel());
    return copy_values(wide.data(), shape, options, site);
  }
}

}  // namespace detail

// Copies of the program's own values. As in PyTorch, `float` and `double` give float32 and `int` and `long`
// give int64, unless `options` says otherwise; the 8-bit and 16-bit types and bool stay as they are.

/// 0-d.
Tensor tensor(Scalar value, const TensorOptions& options = {}, Site site = {});

template <Number T>
Tensor tensor(std::span<T> values, const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(values.data(), values.size(), options, site);
}
template <Number T>
Tensor tensor(const std::vector<T>& values, const TensorOptions& options = {}, Site site = {}) {
  if constexpr (std::is_same_v<T, bool>) {  // packed in bits
    const std::vector<std::uint8_t> bytes(values.begin(), values.end());
    return detail::copy_values(bytes.data(), bool_, bytes.size(), options, site);
  } else {
    return detail::copy_values(values.data(), values.size(), options, site);
  }
}

// Literals: `tensor({{1.0, 2.0}, {3.0, 4.0}})`.
template <Number T, std::size_t A>
Tensor tensor(const T (&values)[A], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0], {A}, options, site);
}
template <Number T, std::size_t A, std::size_t B>
Tensor tensor(const T (&values)[A][B], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0][0], {A, B}, options, site);
}
template <Number T, std::size_t A, std::size_t B, std::size_t C>
Tensor tensor(const T (&values)[A][B][C], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0][0][0], {A, B, C}, options, site);
}
template <Number T, std::size_t A, std::size_t B, std::size_t C, std::size_t D>
Tensor tensor(const T (&values)[A][B][C][D], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0][0][0][0], {A, B, C, D}, options, site);
}

// The same with numbers of mixed types: `tensor({0.5, 2})`.
template <std::size_t A>
Tensor tensor(const Scalar (&values)[A], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0], {A}, options, site);
}
template <std::size_t A, std::size_t B>
Tensor tensor(const Scalar (&values)[A][B], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0][0], {A, B}, options, site);
}
template <std::size_t A, std::size_t B, std::size_t C>
Tensor tensor(const Scalar (&values)[A][B][C], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0][0][0], {A, B, C}, options, site);
}
template <std::size_t A, std::size_t B, std::size_t C, std::size_t D>
Tensor tensor(const Scalar (&values)[A][B][C][D], const TensorOptions& options = {}, Site site = {}) {
  return detail::copy_values(&values[0][0][0][0], {A, B, C, D}, options, site);
}

}  // namespace reel
