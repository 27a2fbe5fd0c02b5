#pragma once

#include "reel/autograd/ops/common.hpp"

// Element-wise tests, which give bool tensors, and logic.

namespace reel {

/// a == b
Tensor eq(const Operand& a, const Operand& b, Site site = {});
/// a != b
Tensor ne(const Operand& a, const Operand& b, Site site = {});
/// a < b
Tensor lt(const Operand& a, const Operand& b, Site site = {});
/// a <= b
Tensor le(const Operand& a, const Operand& b, Site site = {});
/// a > b
Tensor gt(const Operand& a, const Operand& b, Site site = {});
/// a >= b
Tensor ge(const Operand& a, const Operand& b, Site site = {});
/// True where x is neither NaN nor infinite.
Tensor isfinite(const Tensor& x, Site site = {});

/// True where x is NaN.
Tensor isnan(const Tensor& x, Site site = {});
/// True where x is infinite, of either sign.
Tensor isinf(const Tensor& x, Site site = {});

// Any dtype: what is not 0 is true.
Tensor logical_and(const Operand& a, const Operand& b, Site site = {});
Tensor logical_or(const Operand& a, const Operand& b, Site site = {});
Tensor logical_xor(const Operand& a, const Operand& b, Site site = {});
Tensor logical_not(const Tensor& x, Site site = {});

// Integers and bools: the operators `&`, `|`, `^` and `~`.
Tensor bitwise_and(const Operand& a, const Operand& b, Site site = {});
Tensor bitwise_or(const Operand& a, const Operand& b, Site site = {});
Tensor bitwise_xor(const Operand& a, const Operand& b, Site site = {});
Tensor bitwise_not(const Tensor& x, Site site = {});

/// The options of isclose and allclose.
struct CloseOptions {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};
/// |a - b| <= atol + rtol * |b|, for tensors of one dtype.
Tensor isclose(const Tensor& a, const Tensor& b, const CloseOptions& options = {}, Site site = {});
/// Whether `isclose` holds for every element.
bool allclose(const Tensor& a, const Tensor& b, const CloseOptions& options = {}, Site site = {});
/// Whether the shapes and all the elements are equal.
bool equal(const Tensor& a, const Tensor& b, Site site = {});

namespace detail {

template <class Self>
class ComparisonMethods {
 public:
  Self eq(const Operand& b, Site site = {}) const { return reel::eq(self(), b, site); }
  Self ne(const Operand& b, Site site = {}) const { return reel::ne(self(), b, site); }
  Self lt(const Operand& b, Site site = {}) const { return reel::lt(self(), b, site); }
  Self le(const Operand& b, Site site = {}) const { return reel::le(self(), b, site); }
  Self gt(const Operand& b, Site site = {}) const { return reel::gt(self(), b, site); }
  Self ge(const Operand& b, Site site = {}) const { return reel::ge(self(), b, site); }
  Self isfinite(Site site = {}) const { return reel::isfinite(self(), site); }
  Self isnan(Site site = {}) const { return reel::isnan(self(), site); }
  Self isinf(Site site = {}) const { return reel::isinf(self(), site); }
  Self logical_and(const Operand& b, Site site = {}) const { return reel::logical_and(self(), b, site); }
  Self logical_and_(const Operand& b, Site site = {}) const {
    return reel::logical_and(self(), b, in_place(site));
  }
  Self logical_or(const Operand& b, Site site = {}) const { return reel::logical_or(self(), b, site); }
  Self logical_or_(const Operand& b, Site site = {}) const {
    return reel::logical_or(self(), b, in_place(site));
  }
  Self logical_xor(const Operand& b, Site site = {}) const { return reel::logical_xor(self(), b, site); }
  Self logical_xor_(const Operand& b, Site site = {}) const {
    return reel::logical_xor(self(), b, in_place(site));
  }
  Self logical_not(Site site = {}) const { return reel::logical_not(self(), site); }
  Self logical_not_(Site site = {}) const { return reel::logical_not(self(), in_place(site)); }
  Self bitwise_and(const Operand& b, Site site = {}) const { return reel::bitwise_and(self(), b, site); }
  Self bitwise_and_(const Operand& b, Site site = {}) const {
    return reel::bitwise_and(self(), b, in_place(site));
  }
  Self bitwise_or(const Operand& b, Site site = {}) const { return reel::bitwise_or(self(), b, site); }
  Self bitwise_or_(const Operand& b, Site site = {}) const {
    return reel::bitwise_or(self(), b, in_place(site));
  }
  Self bitwise_xor(const Operand& b, Site site = {}) const { return reel::bitwise_xor(self(), b, site); }
  Self bitwise_xor_(const Operand& b, Site site = {}) const {
    return reel::bitwise_xor(self(), b, in_place(site));
  }
  Self bitwise_not(Site site = {}) const { return reel::bitwise_not(self(), site); }
  Self bitwise_not_(Site site = {}) const { return reel::bitwise_not(self(), in_place(site)); }
  Self isclose(const Tensor& b, const CloseOptions& options = {}, Site site = {}) const {
    return reel::isclose(self(), b, options, site);
  }
  bool allclose(const Tensor& b, const CloseOptions& options = {}, Site site = {}) const {
    return reel::allclose(self(), b, options, site);
  }
  bool equal(const Tensor& b, Site site = {}) const { return reel::equal(self(), b, site); }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
  Site in_place(Site site) const { return InPlace::into(self(), site); }
};

}  // namespace detail
}  // namespace reel
