#pragma once

#include "reel/autograd/ops/common.hpp"

// Extremes and order. NaN beats every number, and of equals the first has the place.

namespace reel {

/// Over any set of dimensions; an empty set means all. Equal extremes share the gradient.
Tensor amax(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
/// The smallest, by the rules of `amax`.
Tensor amin(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
/// The largest of all elements.
Tensor max(const Tensor& x, Site site = {});
/// The smallest of all elements.
Tensor min(const Tensor& x, Site site = {});
/// Along one dimension. The gradient goes to the place that is given.
ValuesAndIndices max(const Tensor& x, Dim dim, Flag keepdim = false, Site site = {});
ValuesAndIndices min(const Tensor& x, Dim dim, Flag keepdim = false, Site site = {});
/// `maximum` and `minimum`.
Tensor max(const Tensor& a, const Tensor& b, Site site = {});
Tensor min(const Tensor& a, const Tensor& b, Site site = {});
/// Along `dim`, or in the flattened tensor.
Tensor argmax(const Tensor& x, std::optional<Dim> dim = {}, Flag keepdim = false, Site site = {});
/// The place of the smallest, by the rules of `argmax`.
Tensor argmin(const Tensor& x, std::optional<Dim> dim = {}, Flag keepdim = false, Site site = {});

/// Always stable. NaN is the largest.
ValuesAndIndices sort(const Tensor& x, Dim dim = -1, Flag descending = false, Site site = {});
/// The indices that `sort` gives.
Tensor argsort(const Tensor& x, Dim dim = -1, Flag descending = false, Site site = {});
/// The first k of `sort`.
ValuesAndIndices topk(const Tensor& x, std::int64_t k, Dim dim = -1, Flag largest = true, Site site = {});

namespace detail {

template <class Self>
class RankingMethods {
 public:
  Self amax(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::amax(self(), dims, keepdim, site);
  }
  Self amin(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::amin(self(), dims, keepdim, site);
  }
  Self max(Site site = {}) const { return reel::max(self(), site); }
  Self min(Site site = {}) const { return reel::min(self(), site); }
  auto max(Dim dim, Flag keepdim = false, Site site = {}) const {
    return reel::max(self(), dim, keepdim, site);
  }
  auto min(Dim dim, Flag keepdim = false, Site site = {}) const {
    return reel::min(self(), dim, keepdim, site);
  }
  Self max(const Tensor& b, Site site = {}) const { return reel::max(self(), b, site); }
  Self min(const Tensor& b, Site site = {}) const { return reel::min(self(), b, site); }
  Self argmax(std::optional<Dim> dim = {}, Flag keepdim = false, Site site = {}) const {
    return reel::argmax(self(), dim, keepdim, site);
  }
  Self argmin(std::optional<Dim> dim = {}, Flag keepdim = false, Site site = {}) const {
    return reel::argmin(self(), dim, keepdim, site);
  }
  auto sort(Dim dim = -1, Flag descending = false, Site site = {}) const {
    return reel::sort(self(), dim, descending, site);
  }
  Self argsort(Dim dim = -1, Flag descending = false, Site site = {}) const {
    return reel::argsort(self(), dim, descending, site);
  }
  auto topk(std::int64_t k, Dim dim = -1, Flag largest = true, Site site = {}) const {
    return reel::topk(self(), k, dim, largest, site);
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace detail
}  // namespace reel
