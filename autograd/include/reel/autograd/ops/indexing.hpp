#pragma once

#include "reel/autograd/ops/common.hpp"

// Reading and writing at places that a tensor of indices gives. An index out of range throws Error.

namespace reel {

/// The slices of x along `dim` that the 1-d `index` names.
Tensor index_select(const Tensor& x, std::int64_t dim, const Tensor& index, Site site = {});
/// x, with slice i of `source`, times alpha, added to slice `index[i]`.
Tensor index_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                 Scalar alpha = 1, Site site = {});
/// x, with slice `index[i]` replaced by slice i of `source`. Of repeated indices the last wins.
Tensor index_copy(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                  Site site = {});

/// For dim 0 of a matrix, out[i][j] = x[index[i][j]][j].
Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index, Site site = {});
/// For dim 0 of a matrix, x with x[index[i][j]][j] = source[i][j]. The source may be a number.
Tensor scatter(const Tensor& x, std::int64_t dim, const Tensor& index, const Operand& source, Site site = {});
/// Like `scatter`, but the source is added to what is there.
Tensor scatter_add(const Tensor& x, std::int64_t dim, const Tensor& index, const Tensor& source,
                   Site site = {});

// The sizes of these results depend on the values.
/// The elements where the bool `mask` holds, in one dimension. The two broadcast.
Tensor masked_select(const Tensor& x, const Tensor& mask, Site site = {});
/// A row of coordinates for each element that is not 0.
Tensor nonzero(const Tensor& x, Site site = {});
/// The same as one tensor for each dimension: PyTorch's `as_tuple=True`.
std::vector<Tensor> nonzero_as_tuple(const Tensor& x, Site site = {});

namespace detail {

template <class Self>
class IndexingMethods {
 public:
  Self index_select(std::int64_t dim, const Tensor& index, Site site = {}) const {
    return reel::index_select(self(), dim, index, site);
  }
  Self index_add(std::int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha = 1,
                 Site site = {}) const {
    return reel::index_add(self(), dim, index, source, alpha, site);
  }
  Self index_add_(std::int64_t dim, const Tensor& index, const Tensor& source, Scalar alpha = 1,
                  Site site = {}) const {
    return reel::index_add(self(), dim, index, source, alpha, in_place(site));
  }
  Self index_copy(std::int64_t dim, const Tensor& index, const Tensor& source, Site site = {}) const {
    return reel::index_copy(self(), dim, index, source, site);
  }
  Self index_copy_(std::int64_t dim, const Tensor& index, const Tensor& source, Site site = {}) const {
    return reel::index_copy(self(), dim, index, source, in_place(site));
  }
  Self gather(std::int64_t dim, const Tensor& index, Site site = {}) const {
    return reel::gather(self(), dim, index, site);
  }
  Self scatter(std::int64_t dim, const Tensor& index, const Operand& source, Site site = {}) const {
    return reel::scatter(self(), dim, index, source, site);
  }
  Self scatter_(std::int64_t dim, const Tensor& index, const Operand& source, Site site = {}) const {
    return reel::scatter(self(), dim, index, source, in_place(site));
  }
  Self scatter_add(std::int64_t dim, const Tensor& index, const Tensor& source, Site site = {}) const {
    return reel::scatter_add(self(), dim, index, source, site);
  }
  Self scatter_add_(std::int64_t dim, const Tensor& index, const Tensor& source, Site site = {}) const {
    return reel::scatter_add(self(), dim, index, source, in_place(site));
  }
  Self masked_select(const Tensor& mask, Site site = {}) const {
    return reel::masked_select(self(), mask, site);
  }
  Self nonzero(Site site = {}) const { return reel::nonzero(self(), site); }
  std::vector<Self> nonzero_as_tuple(Site site = {}) const { return reel::nonzero_as_tuple(self(), site); }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
  Site in_place(Site site) const { return InPlace::into(self(), site); }
};

}  // namespace detail
}  // namespace reel
