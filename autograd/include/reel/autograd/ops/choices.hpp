#pragma once

#include "reel/autograd/ops/common.hpp"

// Element-wise ops whose result is one of their operands.

namespace reel {

/// a where the bool `condition` holds, else b.
Tensor where(const Tensor& condition, const Operand& a, const Operand& b, Site site = {});
/// `value`, a number or a 0-d tensor, where the bool `mask` holds, else x.
Tensor masked_fill(const Tensor& x, const Tensor& mask, const Operand& value, Site site = {});

/// NaN wins, and equals share the gradient.
Tensor maximum(const Operand& a, const Operand& b, Site site = {});
/// The smaller of each pair, by the rules of `maximum`.
Tensor minimum(const Operand& a, const Operand& b, Site site = {});
/// Either bound may be `{}`, for none.
Tensor clamp(const Tensor& x, const Operand& min, const Operand& max, Site site = {});
/// x, raised to at least `min`.
Tensor clamp_min(const Tensor& x, const Operand& min, Site site = {});
/// x, lowered to at most `max`.
Tensor clamp_max(const Tensor& x, const Operand& max, Site site = {});

/// The options of nan_to_num.
struct NanToNumOptions {
  double nan = 0;
  /// When left out, the dtype's largest value, and its lowest.
  std::optional<double> posinf = {};
  std::optional<double> neginf = {};
};
/// x, with numbers in place of NaN and the infinities.
Tensor nan_to_num(const Tensor& x, const NanToNumOptions& options = {}, Site site = {});

namespace detail {

template <class Self>
class ChoiceMethods {
 public:
  /// This tensor where `condition` holds, else `other`.
  Self where(const Tensor& condition, const Operand& other, Site site = {}) const {
    return reel::where(condition, self(), other, site);
  }
  Self masked_fill(const Tensor& mask, const Operand& value, Site site = {}) const {
    return reel::masked_fill(self(), mask, value, site);
  }
  Self masked_fill_(const Tensor& mask, const Operand& value, Site site = {}) const {
    return reel::masked_fill(self(), mask, value, in_place(site));
  }
  Self maximum(const Operand& b, Site site = {}) const { return reel::maximum(self(), b, site); }
  Self minimum(const Operand& b, Site site = {}) const { return reel::minimum(self(), b, site); }
  Self clamp(const Operand& min, const Operand& max, Site site = {}) const {
    return reel::clamp(self(), min, max, site);
  }
  Self clamp_(const Operand& min, const Operand& max, Site site = {}) const {
    return reel::clamp(self(), min, max, in_place(site));
  }
  Self clamp_min(const Operand& min, Site site = {}) const { return reel::clamp_min(self(), min, site); }
  Self clamp_min_(const Operand& min, Site site = {}) const {
    return reel::clamp_min(self(), min, in_place(site));
  }
  Self clamp_max(const Operand& max, Site site = {}) const { return reel::clamp_max(self(), max, site); }
  Self clamp_max_(const Operand& max, Site site = {}) const {
    return reel::clamp_max(self(), max, in_place(site));
  }
  Self nan_to_num(const NanToNumOptions& options = {}, Site site = {}) const {
    return reel::nan_to_num(self(), options, site);
  }
  Self nan_to_num_(const NanToNumOptions& options = {}, Site site = {}) const {
    return reel::nan_to_num(self(), options, in_place(site));
  }

 private:
  const Self& self() const { return static_cast<const Self&>(*this); }
  Site in_place(Site site) const { return InPlace::into(self(), site); }
};

}  // namespace detail
}  // namespace reel
