#pragma once

#include "reel/autograd/ops/common.hpp"

// Reductions over any set of dimensions; an empty set means all of them.

namespace reel {

/// For reading: `x.mean(1, keepdim)` keeps dimension 1, with size 1.
inline constexpr bool keepdim = true;

/// The options of the reductions.
struct ReduceOptions {
  bool keepdim = false;
  /// The input is converted to this first.
  std::optional<DType> dtype = {};
};

/// Integers and bools sum to int64.
Tensor sum(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor sum(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site = {});
Tensor sum(const Tensor& x, DType dtype, Site site = {});
/// Sums away the dimensions along which `shape` would broadcast to x.
Tensor sum_to_size(const Tensor& x, const Shape& shape, Site site = {});
/// Integers and bools need a floating-point `dtype`.
Tensor mean(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor mean(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site = {});
Tensor mean(const Tensor& x, DType dtype, Site site = {});

/// exp(x), divided by its sum along `dim`.
Tensor softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {}, Site site = {});
/// log(softmax(x)), without overflow.
Tensor log_softmax(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {}, Site site = {});
/// Integers and bools give int64, as do their products.
Tensor cumsum(const Tensor& x, std::int64_t dim, std::optional<DType> dtype = {}, Site site = {});

/// The product of the elements.
Tensor prod(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor prod(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site = {});
/// log(sum(exp(x))), without overflow.
Tensor logsumexp(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});

// NaN counts as missing.
Tensor nansum(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor nansum(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site = {});
Tensor nanmean(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor nanmean(const Tensor& x, const Dims& dims, const ReduceOptions& options, Site site = {});
/// The mean of the elements where `mask` is not 0, and 0 where there are none. The mask broadcasts to x.
Tensor masked_mean(const Tensor& x, const Tensor& mask, const Dims& dims = {}, Flag keepdim = false,
                   Site site = {});
/// PyTorch's `mean(x, ..., out=out)`. It has no gradient. `out` must have the result's shape, or be empty.
Tensor mean_out(const Tensor& out, const Tensor& x, const Dims& dims = {}, Flag keepdim = false,
                Site site = {});
Tensor mean_out(const Tensor& out, const Tensor& x, const Dims& dims, const ReduceOptions& options,
                Site site = {});

// bool, or uint8 for uint8. As in PyTorch, an empty set of dimensions reduces nothing in these two.
Tensor all(const Tensor& x, Site site = {});
Tensor all(const Tensor& x, const Dims& dims, Flag keepdim = false, Site site = {});
/// Whether some element is not 0.
Tensor any(const Tensor& x, Site site = {});
Tensor any(const Tensor& x, const Dims& dims, Flag keepdim = false, Site site = {});

namespace detail {

template <class Self>
class ReductionMethods {
 public:
  Self sum(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::sum(self(), dims, keepdim, site);
  }
  Self sum(const Dims& dims, const ReduceOptions& options, Site site = {}) const {
    return reel::sum(self(), dims, options, site);
  }
  Self sum(DType dtype, Site site = {}) const { return reel::sum(self(), dtype, site); }
  Self sum_to_size(const Shape& shape, Site site = {}) const {
    return reel::sum_to_size(self(), shape, site);
  }
  Self mean(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::mean(self(), dims, keepdim, site);
  }
  Self mean(const Dims& dims, const ReduceOptions& options, Site site = {}) const {
    return reel::mean(self(), dims, options, site);
  }
  Self mean(DType dtype, Site site = {}) const { return reel::mean(self(), dtype, site); }
  Self softmax(std::int64_t dim, std::optional<DType> dtype = {}, Site site = {}) const {
    return reel::softmax(self(), dim, dtype, site);
  }
  Self log_softmax(std::int64_t dim, std::optional<DType> dtype = {}, Site site = {}) const {
    return reel::log_softmax(self(), dim, dtype, site);
  }
  Self cumsum(std::int64_t dim, std::optional<DType> dtype = {}, Site site = {}) const {
    return reel::cumsum(self(), dim, dtype, site);
  }
  Self prod(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::prod(self(), dims, keepdim, site);
  }
  Self prod(const Dims& dims, const ReduceOptions& options, Site site = {}) const {
    return reel::prod(self(), dims, options, site);
  }
  Self logsumexp(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::logsumexp(self(), dims, keepdim, site);
  }
  Self nansum(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::nansum(self(), dims, keepdim, site);
  }
  Self nansum(const Dims& dims, const ReduceOptions& options, Site site = {}) const {
    return reel::nansum(self(), dims, options, site);
  }
  Self nanmean(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::nanmean(self(), dims, keepdim, site);
  }
  Self nanmean(const Dims& dims, const ReduceOptions& options, Site site = {}) const {
    return reel::nanmean(self(), dims, options, site);
  }
  Self masked_mean(const Tensor& mask, const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::masked_mean(self(), mask, dims, keepdim, site);
  }
  Self all(Site site = {}) const { return reel::all(self(), site); }
  Self all(const Dims& dims, Flag keepdim = false, Site site = {}) const {
    return reel::all(self(), dims, keepdim, site);
  }
  Self any(Site site = {}) const { return reel::any(self(), site); }
  Self any(const Dims& dims, Flag keepdim = false, Site site = {}) const {
    return reel::any(self(), dims, keepdim, site);
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace detail
}  // namespace reel
