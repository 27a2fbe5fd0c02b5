#pragma once

#include <initializer_list>

#include "reel/autograd/ops/common.hpp"

// Joining tensors, cutting them up, and moving their elements about.

namespace reel {

/// Along a dimension that they have. Their dtypes promote.
Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim = 0, Site site = {});
/// Along a new dimension.
Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim = 0, Site site = {});

// These give views.
/// Pieces of `size`; the last may be short.
std::vector<Tensor> split(const Tensor& x, std::int64_t size, std::int64_t dim = 0, Site site = {});
std::vector<Tensor> split(const Tensor& x, std::initializer_list<std::int64_t> sizes, std::int64_t dim = 0,
                          Site site = {});
std::vector<Tensor> split(const Tensor& x, const std::vector<std::int64_t>& sizes, std::int64_t dim = 0,
                          Site site = {});
/// At most `count` pieces of one size; the last may be short.
std::vector<Tensor> chunk(const Tensor& x, std::int64_t count, std::int64_t dim = 0, Site site = {});
/// Each position along `dim`, which is dropped.
std::vector<Tensor> unbind(const Tensor& x, std::int64_t dim = 0, Site site = {});

// These give copies.
Tensor flip(const Tensor& x, const Dims& dims, Site site = {});
/// Shifts elements round each dimension; without `dims`, round the flattened tensor.
Tensor roll(const Tensor& x, const Dims& shifts, const Dims& dims = {}, Site site = {});
/// Tiles x that many times along each dimension, counted from the right.
Tensor repeat(const Tensor& x, const Dims& counts, Site site = {});
/// Zeroes what lies above a diagonal of the last two dimensions; `triu`, what lies below.
Tensor tril(const Tensor& x, std::int64_t diagonal = 0, Site site = {});
/// The upper triangle.
Tensor triu(const Tensor& x, std::int64_t diagonal = 0, Site site = {});

namespace detail {

template <class Self>
class ArrangingMethods {
 public:
  std::vector<Self> split(std::int64_t size, std::int64_t dim = 0, Site site = {}) const {
    return reel::split(self(), size, dim, site);
  }
  std::vector<Self> split(std::initializer_list<std::int64_t> sizes, std::int64_t dim = 0,
                          Site site = {}) const {
    return reel::split(self(), sizes, dim, site);
  }
  std::vector<Self> split(const std::vector<std::int64_t>& sizes, std::int64_t dim = 0,
                          Site site = {}) const {
    return reel::split(self(), sizes, dim, site);
  }
  std::vector<Self> chunk(std::int64_t count, std::int64_t dim = 0, Site site = {}) const {
    return reel::chunk(self(), count, dim, site);
  }
  std::vector<Self> unbind(std::int64_t dim = 0, Site site = {}) const {
    return reel::unbind(self(), dim, site);
  }
  Self flip(const Dims& dims, Site site = {}) const { return reel::flip(self(), dims, site); }
  Self roll(const Dims& shifts, const Dims& dims = {}, Site site = {}) const {
    return reel::roll(self(), shifts, dims, site);
  }
  Self repeat(const Dims& counts, Site site = {}) const { return reel::repeat(self(), counts, site); }
  Self tril(std::int64_t diagonal = 0, Site site = {}) const { return reel::tril(self(), diagonal, site); }
  Self tril_(std::int64_t diagonal = 0, Site site = {}) const {
    return reel::tril(self(), diagonal, in_place(site));
  }
  Self triu(std::int64_t diagonal = 0, Site site = {}) const { return reel::triu(self(), diagonal, site); }
  Self triu_(std::int64_t diagonal = 0, Site site = {}) const {
    return reel::triu(self(), diagonal, in_place(site));
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
  Site in_place(Site site) const { return InPlace::into(self(), site); }
};

}  // namespace detail
}  // namespace reel
