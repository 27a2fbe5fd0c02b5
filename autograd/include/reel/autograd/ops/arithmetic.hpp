#pragma once

#include "reel/autograd/ops/common.hpp"

// Element-wise arithmetic. Operands broadcast, and their dtypes promote as in PyTorch. A method whose name
// ends in `_` writes its result in place.

namespace reel {

/// a + b
Tensor add(const Operand& a, const Operand& b, Site site = {});
/// a + alpha * b
Tensor add(const Operand& a, const Operand& b, Scalar alpha, Site site = {});
/// a - b
Tensor sub(const Operand& a, const Operand& b, Site site = {});
/// a - alpha * b
Tensor sub(const Operand& a, const Operand& b, Scalar alpha, Site site = {});
/// a * b
Tensor mul(const Operand& a, const Operand& b, Site site = {});
/// True division: integers give float32.
Tensor div(const Operand& a, const Operand& b, Site site = {});
/// The base to the power of the exponent.
Tensor pow(const Operand& base, const Operand& exponent, Site site = {});
/// -x
Tensor neg(const Tensor& x, Site site = {});
/// |x|
Tensor abs(const Tensor& x, Site site = {});
/// -1, 0 or 1.
Tensor sign(const Tensor& x, Site site = {});
/// x * x
Tensor square(const Tensor& x, Site site = {});
/// 1 / x
Tensor reciprocal(const Tensor& x, Site site = {});

/// PyTorch's `rounding_mode`.
enum class Rounding : std::uint8_t { trunc, floor };
/// A whole quotient, in the promoted dtype. Dividing integers by 0 throws Error, here and in the next three.
Tensor div(const Operand& a, const Operand& b, Rounding rounding, Site site = {});
/// a / b, rounded down.
Tensor floor_divide(const Operand& a, const Operand& b, Site site = {});
/// Python's `%`: it has the sign of b.
Tensor remainder(const Operand& a, const Operand& b, Site site = {});
/// C's `fmod`: it has the sign of a.
Tensor fmod(const Operand& a, const Operand& b, Site site = {});

/// start + weight * (end - start)
Tensor lerp(const Tensor& start, const Tensor& end, const Operand& weight, Site site = {});
/// x + value * a * b
Tensor addcmul(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value = 1, Site site = {});
/// x + value * a / b
Tensor addcdiv(const Tensor& x, const Tensor& a, const Tensor& b, Scalar value = 1, Site site = {});

namespace detail {

template <class Self>
class ArithmeticMethods {
 public:
  Self add(const Operand& b, Site site = {}) const { return reel::add(self(), b, site); }
  Self add_(const Operand& b, Site site = {}) const { return reel::add(self(), b, in_place(site)); }
  Self add(const Operand& b, Scalar alpha, Site site = {}) const { return reel::add(self(), b, alpha, site); }
  Self add_(const Operand& b, Scalar alpha, Site site = {}) const {
    return reel::add(self(), b, alpha, in_place(site));
  }
  Self sub(const Operand& b, Site site = {}) const { return reel::sub(self(), b, site); }
  Self sub_(const Operand& b, Site site = {}) const { return reel::sub(self(), b, in_place(site)); }
  Self sub(const Operand& b, Scalar alpha, Site site = {}) const { return reel::sub(self(), b, alpha, site); }
  Self sub_(const Operand& b, Scalar alpha, Site site = {}) const {
    return reel::sub(self(), b, alpha, in_place(site));
  }
  Self mul(const Operand& b, Site site = {}) const { return reel::mul(self(), b, site); }
  Self mul_(const Operand& b, Site site = {}) const { return reel::mul(self(), b, in_place(site)); }
  Self div(const Operand& b, Site site = {}) const { return reel::div(self(), b, site); }
  Self div_(const Operand& b, Site site = {}) const { return reel::div(self(), b, in_place(site)); }
  Self pow(const Operand& exponent, Site site = {}) const { return reel::pow(self(), exponent, site); }
  Self pow_(const Operand& exponent, Site site = {}) const {
    return reel::pow(self(), exponent, in_place(site));
  }
  Self neg(Site site = {}) const { return reel::neg(self(), site); }
  Self neg_(Site site = {}) const { return reel::neg(self(), in_place(site)); }
  Self abs(Site site = {}) const { return reel::abs(self(), site); }
  Self abs_(Site site = {}) const { return reel::abs(self(), in_place(site)); }
  Self sign(Site site = {}) const { return reel::sign(self(), site); }
  Self sign_(Site site = {}) const { return reel::sign(self(), in_place(site)); }
  Self square(Site site = {}) const { return reel::square(self(), site); }
  Self square_(Site site = {}) const { return reel::square(self(), in_place(site)); }
  Self reciprocal(Site site = {}) const { return reel::reciprocal(self(), site); }
  Self reciprocal_(Site site = {}) const { return reel::reciprocal(self(), in_place(site)); }
  Self div(const Operand& b, Rounding rounding, Site site = {}) const {
    return reel::div(self(), b, rounding, site);
  }
  Self div_(const Operand& b, Rounding rounding, Site site = {}) const {
    return reel::div(self(), b, rounding, in_place(site));
  }
  Self floor_divide(const Operand& b, Site site = {}) const { return reel::floor_divide(self(), b, site); }
  Self floor_divide_(const Operand& b, Site site = {}) const {
    return reel::floor_divide(self(), b, in_place(site));
  }
  Self remainder(const Operand& b, Site site = {}) const { return reel::remainder(self(), b, site); }
  Self remainder_(const Operand& b, Site site = {}) const {
    return reel::remainder(self(), b, in_place(site));
  }
  Self fmod(const Operand& b, Site site = {}) const { return reel::fmod(self(), b, site); }
  Self fmod_(const Operand& b, Site site = {}) const { return reel::fmod(self(), b, in_place(site)); }
  Self lerp(const Tensor& end, const Operand& weight, Site site = {}) const {
    return reel::lerp(self(), end, weight, site);
  }
  Self lerp_(const Tensor& end, const Operand& weight, Site site = {}) const {
    return reel::lerp(self(), end, weight, in_place(site));
  }
  Self addcmul(const Tensor& a, const Tensor& b, Scalar value = 1, Site site = {}) const {
    return reel::addcmul(self(), a, b, value, site);
  }
  Self addcmul_(const Tensor& a, const Tensor& b, Scalar value = 1, Site site = {}) const {
    return reel::addcmul(self(), a, b, value, in_place(site));
  }
  Self addcdiv(const Tensor& a, const Tensor& b, Scalar value = 1, Site site = {}) const {
    return reel::addcdiv(self(), a, b, value, site);
  }
  Self addcdiv_(const Tensor& a, const Tensor& b, Scalar value = 1, Site site = {}) const {
    return reel::addcdiv(self(), a, b, value, in_place(site));
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
  Site in_place(Site site) const { return InPlace::into(self(), site); }
};

}  // namespace detail
}  // namespace reel
