#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/tensor.hpp"

namespace reel {
namespace detail {
struct SparseAccess;
}

/// A tensor in coordinate (COO) form: entry i has the value `values[i]` at the place `indices[:, i]`, and all
/// other elements are 0. Entries at one place add up. The values are an ordinary Tensor, which may be on the
/// tape, and copies of a SparseTensor share them.
class SparseTensor {
 public:
  /// That of the dense tensor which it stands for.
  const Shape& shape() const { return shape_; }
  std::int64_t size(std::int64_t dim) const;
  int dim() const { return shape_.size(); }
  /// The first dimensions, which the indices count.
  int sparse_dim() const { return dim() - dense_dim(); }
  /// The last dimensions, which each value has whole.
  int dense_dim() const { return values_.dim() - 1; }
  /// The elements of the shape, whether stored or not.
  std::int64_t numel() const { return shape_.numel(); }
  /// The entries that are stored, with any zeros and repeated places among them.
  std::int64_t nnz() const { return values_.size(0); }
  DType dtype() const { return values_.dtype(); }
  Device device() const { return values_.device(); }
  bool requires_grad() const { return values_.requires_grad(); }

  /// Whether the entries are known to be in row-major order, with no place twice.
  bool is_coalesced() const { return is_coalesced_; }
  /// The same tensor with such entries.
  SparseTensor coalesce(Site site = {}) const;

  /// int64 [sparse_dim, nnz], not to be written to. Throws Error unless the tensor is coalesced.
  Tensor indices() const;
  /// [nnz, dense sizes...]. Throws Error unless the tensor is coalesced.
  Tensor values() const;
  /// The same two as they are stored, coalesced or not: PyTorch's `_indices` and `_values`.
  Tensor stored_indices() const { return indices_; }
  Tensor stored_values() const { return values_; }
  /// The values' `grad` at their places, coalesced; none while they have none.
  std::optional<SparseTensor> grad(Site site = {}) const;

  /// A new tensor with all the elements.
  Tensor to_dense(Site site = {}) const;
  /// The same entries on another device, or with values of another dtype.
  SparseTensor to(Device device, Site site = {}) const;
  SparseTensor to(DType dtype, Site site = {}) const;
  /// The transpose of a sparse matrix. It shares the values.
  SparseTensor t(Site site = {}) const;

 private:
  friend struct detail::SparseAccess;
  SparseTensor(Tensor indices, Tensor values, const Shape& shape, bool is_coalesced);

  Tensor indices_;
  Tensor values_;
  Shape shape_;
  bool is_coalesced_;
};

/// From integer `indices` [sparse_dim, nnz], which are copied, and `values` [nnz, dense sizes...], which are
/// shared unless the options convert them. With `requires_grad`, the values become a new leaf. Throws Error
/// for an index out of range, and for a shape whose `numel` does not fit in 64 bits.
SparseTensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, const Shape& shape,
                               const TensorOptions& options = {}, Site site = {});
/// The same with the smallest shape that holds the entries.
SparseTensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, Site site = {});

/// The elements of x that are not 0, coalesced. With `sparse_dim`, only so many of the first dimensions are
/// sparse, and an entry is a slice that is not all 0.
SparseTensor to_sparse(const Tensor& x, std::optional<Dim> sparse_dim = {}, Site site = {});

namespace sparse {
/// The dense product of a sparse matrix and a dense one, with gradients for a's values and for b. Its work
/// follows `nnz` and the result's size, never a's.
Tensor mm(const SparseTensor& a, const Tensor& b, Site site = {});
}  // namespace sparse

/// The same with the dense factor on either side, which may also be a vector.
Tensor matmul(const SparseTensor& a, const Tensor& b, Site site = {});
Tensor matmul(const Tensor& a, const SparseTensor& b, Site site = {});

/// The tensor as PyTorch prints it.
std::string to_string(const SparseTensor& tensor);
std::ostream& operator<<(std::ostream& out, const SparseTensor& tensor);

}  // namespace reel
