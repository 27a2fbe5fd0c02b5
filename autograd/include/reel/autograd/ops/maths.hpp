#pragma once

#include "reel/autograd/ops/common.hpp"

// Element-wise functions. Those without whole-number answers give float32 for integers. A
// method whose name ends in `_` writes its result in place.

namespace reel {

/// e to the power of x.
Tensor exp(const Tensor& x, Site site = {});
/// The natural logarithm.
Tensor log(const Tensor& x, Site site = {});
/// The square root.
Tensor sqrt(const Tensor& x, Site site = {});
/// 1 / sqrt(x)
Tensor rsqrt(const Tensor& x, Site site = {});
/// The hyperbolic tangent.
Tensor tanh(const Tensor& x, Site site = {});
/// 1 / (1 + exp(-x))
Tensor sigmoid(const Tensor& x, Site site = {});
/// max(x, 0)
Tensor relu(const Tensor& x, Site site = {});
/// exp(x) - 1, accurate near 0.
Tensor expm1(const Tensor& x, Site site = {});
/// log(1 + x), accurate near 0.
Tensor log1p(const Tensor& x, Site site = {});
/// The logarithm to the base 2.
Tensor log2(const Tensor& x, Site site = {});
/// The logarithm to the base 10.
Tensor log10(const Tensor& x, Site site = {});
/// The sine, of radians.
Tensor sin(const Tensor& x, Site site = {});
/// The cosine, of radians.
Tensor cos(const Tensor& x, Site site = {});
/// The tangent, of radians.
Tensor tan(const Tensor& x, Site site = {});
/// The inverse of `tan`.
Tensor atan(const Tensor& x, Site site = {});
/// Gauss's error function.
Tensor erf(const Tensor& x, Site site = {});
/// The angle of the point (x, y).
Tensor atan2(const Tensor& y, const Tensor& x, Site site = {});

// These keep the dtype, and their gradient is 0.
Tensor floor(const Tensor& x, Site site = {});
/// Rounds up.
Tensor ceil(const Tensor& x, Site site = {});
/// Rounds towards 0.
Tensor trunc(const Tensor& x, Site site = {});
/// Halves go to the even neighbour.
Tensor round(const Tensor& x, Site site = {});
/// To that many places after the point, or before it if negative.
Tensor round(const Tensor& x, int decimals, Site site = {});

namespace detail {

template <class Self>
class MathsMethods {
 public:
  Self exp(Site site = {}) const { return reel::exp(self(), site); }
  Self exp_(Site site = {}) const { return reel::exp(self(), in_place(site)); }
  Self log(Site site = {}) const { return reel::log(self(), site); }
  Self log_(Site site = {}) const { return reel::log(self(), in_place(site)); }
  Self sqrt(Site site = {}) const { return reel::sqrt(self(), site); }
  Self sqrt_(Site site = {}) const { return reel::sqrt(self(), in_place(site)); }
  Self rsqrt(Site site = {}) const { return reel::rsqrt(self(), site); }
  Self rsqrt_(Site site = {}) const { return reel::rsqrt(self(), in_place(site)); }
  Self tanh(Site site = {}) const { return reel::tanh(self(), site); }
  Self tanh_(Site site = {}) const { return reel::tanh(self(), in_place(site)); }
  Self sigmoid(Site site = {}) const { return reel::sigmoid(self(), site); }
  Self sigmoid_(Site site = {}) const { return reel::sigmoid(self(), in_place(site)); }
  Self relu(Site site = {}) const { return reel::relu(self(), site); }
  Self relu_(Site site = {}) const { return reel::relu(self(), in_place(site)); }
  Self expm1(Site site = {}) const { return reel::expm1(self(), site); }
  Self expm1_(Site site = {}) const { return reel::expm1(self(), in_place(site)); }
  Self log1p(Site site = {}) const { return reel::log1p(self(), site); }
  Self log1p_(Site site = {}) const { return reel::log1p(self(), in_place(site)); }
  Self log2(Site site = {}) const { return reel::log2(self(), site); }
  Self log2_(Site site = {}) const { return reel::log2(self(), in_place(site)); }
  Self log10(Site site = {}) const { return reel::log10(self(), site); }
  Self log10_(Site site = {}) const { return reel::log10(self(), in_place(site)); }
  Self sin(Site site = {}) const { return reel::sin(self(), site); }
  Self sin_(Site site = {}) const { return reel::sin(self(), in_place(site)); }
  Self cos(Site site = {}) const { return reel::cos(self(), site); }
  Self cos_(Site site = {}) const { return reel::cos(self(), in_place(site)); }
  Self tan(Site site = {}) const { return reel::tan(self(), site); }
  Self tan_(Site site = {}) const { return reel::tan(self(), in_place(site)); }
  Self atan(Site site = {}) const { return reel::atan(self(), site); }
  Self atan_(Site site = {}) const { return reel::atan(self(), in_place(site)); }
  Self erf(Site site = {}) const { return reel::erf(self(), site); }
  Self erf_(Site site = {}) const { return reel::erf(self(), in_place(site)); }
  Self atan2(const Tensor& x, Site site = {}) const { return reel::atan2(self(), x, site); }
  Self atan2_(const Tensor& x, Site site = {}) const { return reel::atan2(self(), x, in_place(site)); }
  Self floor(Site site = {}) const { return reel::floor(self(), site); }
  Self floor_(Site site = {}) const { return reel::floor(self(), in_place(site)); }
  Self ceil(Site site = {}) const { return reel::ceil(self(), site); }
  Self ceil_(Site site = {}) const { return reel::ceil(self(), in_place(site)); }
  Self trunc(Site site = {}) const { return reel::trunc(self(), site); }
  Self trunc_(Site site = {}) const { return reel::trunc(self(), in_place(site)); }
  Self round(Site site = {}) const { return reel::round(self(), site); }
  Self round_(Site site = {}) const { return reel::round(self(), in_place(site)); }
  Self round(int decimals, Site site = {}) const { return reel::round(self(), decimals, site); }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
  Site in_place(Site site) const { return InPlace::into(self(), site); }
};

}  // namespace detail
}  // namespace reel
