#pragma once

#include "reel/autograd/ops/common.hpp"

// Other windows on the same memory: a write through one shows in all. Negative dimensions count from the end.

namespace reel {

/// One size may be -1, for whatever is left. Throws Error when the strides allow no such view.
Tensor view(const Tensor& x, const Shape& shape, Site site = {});
/// A view where the strides allow one, else a copy.
Tensor reshape(const Tensor& x, const Shape& shape, Site site = {});
/// Merges a run of dimensions into one, as `reshape` would.
Tensor flatten(const Tensor& x, std::int64_t start_dim = 0, std::int64_t end_dim = -1, Site site = {});
/// Drops every dimension of size 1.
Tensor squeeze(const Tensor& x, Site site = {});
/// Drops those of the given dimensions that have size 1.
Tensor squeeze(const Tensor& x, const Dims& dims, Site site = {});
/// Adds a dimension of size 1.
Tensor unsqueeze(const Tensor& x, std::int64_t dim, Site site = {});
/// The dimensions in the given order.
Tensor permute(const Tensor& x, const Dims& dims, Site site = {});
/// Swaps two dimensions.
Tensor transpose(const Tensor& x, std::int64_t dim0, std::int64_t dim1, Site site = {});
/// The transpose of a tensor of at most two dimensions.
Tensor t(const Tensor& x, Site site = {});
/// Repeats dimensions of size 1 without copying. A size of -1 stays as it is.
Tensor expand(const Tensor& x, const Shape& shape, Site site = {});
/// One position along `dim`, which is dropped.
Tensor select(const Tensor& x, std::int64_t dim, std::int64_t index, Site site = {});
/// `length` positions along `dim`, from `start`.
Tensor narrow(const Tensor& x, std::int64_t dim, std::int64_t start, std::int64_t length, Site site = {});
/// `start:stop:step` along `dim`, clipped as in Python.
Tensor slice(const Tensor& x, std::int64_t dim, std::optional<std::int64_t> start,
             std::optional<std::int64_t> stop, std::int64_t step = 1, Site site = {});
/// The same bytes as another dtype, off the tape. The last size changes with the element's.
Tensor view(const Tensor& x, DType dtype, Site site = {});
/// `view`, in the other's shape.
Tensor view_as(const Tensor& x, const Tensor& other, Site site = {});
/// `reshape`, in the other's shape.
Tensor reshape_as(const Tensor& x, const Tensor& other, Site site = {});
/// `expand`, in the other's shape.
Tensor expand_as(const Tensor& x, const Tensor& other, Site site = {});
/// Splits one dimension into several; one size may be -1.
Tensor unflatten(const Tensor& x, std::int64_t dim, const Shape& sizes, Site site = {});
/// Moves some dimensions, and keeps the order of the rest.
Tensor movedim(const Tensor& x, const Dims& source, const Dims& destination, Site site = {});
/// Drops two dimensions, and appends their diagonal; `offset` counts upwards from the main one.
Tensor diagonal(const Tensor& x, std::int64_t offset = 0, std::int64_t dim1 = 0, std::int64_t dim2 = 1,
                Site site = {});

namespace detail {

template <class Self>
class ViewMethods {
 public:
  Self view(const Shape& shape, Site site = {}) const { return reel::view(self(), shape, site); }
  Self reshape(const Shape& shape, Site site = {}) const { return reel::reshape(self(), shape, site); }
  Self flatten(std::int64_t start_dim = 0, std::int64_t end_dim = -1, Site site = {}) const {
    return reel::flatten(self(), start_dim, end_dim, site);
  }
  Self squeeze(Site site = {}) const { return reel::squeeze(self(), site); }
  Self squeeze(const Dims& dims, Site site = {}) const { return reel::squeeze(self(), dims, site); }
  Self unsqueeze(std::int64_t dim, Site site = {}) const { return reel::unsqueeze(self(), dim, site); }
  Self permute(const Dims& dims, Site site = {}) const { return reel::permute(self(), dims, site); }
  Self transpose(std::int64_t dim0, std::int64_t dim1, Site site = {}) const {
    return reel::transpose(self(), dim0, dim1, site);
  }
  Self t(Site site = {}) const { return reel::t(self(), site); }
  Self expand(const Shape& shape, Site site = {}) const { return reel::expand(self(), shape, site); }
  Self select(std::int64_t dim, std::int64_t index, Site site = {}) const {
    return reel::select(self(), dim, index, site);
  }
  Self narrow(std::int64_t dim, std::int64_t start, std::int64_t length, Site site = {}) const {
    return reel::narrow(self(), dim, start, length, site);
  }
  Self slice(std::int64_t dim, std::optional<std::int64_t> start, std::optional<std::int64_t> stop,
             std::int64_t step = 1, Site site = {}) const {
    return reel::slice(self(), dim, start, stop, step, site);
  }
  Self view(DType dtype, Site site = {}) const { return reel::view(self(), dtype, site); }
  Self view_as(const Tensor& other, Site site = {}) const { return reel::view_as(self(), other, site); }
  Self reshape_as(const Tensor& other, Site site = {}) const { return reel::reshape_as(self(), other, site); }
  Self expand_as(const Tensor& other, Site site = {}) const { return reel::expand_as(self(), other, site); }
  Self unflatten(std::int64_t dim, const Shape& sizes, Site site = {}) const {
    return reel::unflatten(self(), dim, sizes, site);
  }
  Self movedim(const Dims& source, const Dims& destination, Site site = {}) const {
    return reel::movedim(self(), source, destination, site);
  }
  Self diagonal(std::int64_t offset = 0, std::int64_t dim1 = 0, std::int64_t dim2 = 1, Site site = {}) const {
    return reel::diagonal(self(), offset, dim1, dim2, site);
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace detail
}  // namespace reel
