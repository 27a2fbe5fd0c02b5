#pragma once

#include "reel/autograd/ops/common.hpp"

// Spreads and norms over any set of dimensions; an empty set means all of them.

namespace reel {

/// The options of var and std.
struct VarianceOptions {
  /// The sum of squares is divided by N - correction.
  double correction = 1;
  bool keepdim = false;
};

/// The flag is `keepdim`, where PyTorch's second positional argument is `unbiased`.
Tensor var(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor var(const Tensor& x, const Dims& dims, const VarianceOptions& options, Site site = {});
/// The square root of `var`.
Tensor std(const Tensor& x, const Dims& dims = {}, Flag keepdim = false, Site site = {});
Tensor std(const Tensor& x, const Dims& dims, const VarianceOptions& options, Site site = {});

/// sum(|x|^ord)^(1 / ord). An ord of 0 counts what is not 0; an infinite one takes the extreme size.
Tensor vector_norm(const Tensor& x, double ord = 2, const Dims& dims = {}, Flag keepdim = false,
                   Site site = {});
/// The same.
Tensor norm(const Tensor& x, double ord = 2, const Dims& dims = {}, Flag keepdim = false, Site site = {});

namespace detail {

template <class Self>
class StatisticsMethods {
 public:
  Self var(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::var(self(), dims, keepdim, site);
  }
  Self var(const Dims& dims, const VarianceOptions& options, Site site = {}) const {
    return reel::var(self(), dims, options, site);
  }
  Self std(const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::std(self(), dims, keepdim, site);
  }
  Self std(const Dims& dims, const VarianceOptions& options, Site site = {}) const {
    return reel::std(self(), dims, options, site);
  }
  Self vector_norm(double ord = 2, const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::vector_norm(self(), ord, dims, keepdim, site);
  }
  Self norm(double ord = 2, const Dims& dims = {}, Flag keepdim = false, Site site = {}) const {
    return reel::norm(self(), ord, dims, keepdim, site);
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
};

}  // namespace detail
}  // namespace reel
