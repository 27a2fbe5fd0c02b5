// A conversion that refuses to lose a value's magnitude.

#include "reel/autograd/cast_limits.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/tensor.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/type_info.hpp"

namespace reel {
namespace {

struct Limits {
  Scalar lowest;
  Scalar highest;
};

Limits limits_of(DType dtype) {
  if (dtype == bool_) return {0, 1};
  if (is_floating_point(dtype)) return {finfo(dtype).min, finfo(dtype).max};
  return {iinfo(dtype).min, iinfo(dtype).max};
}

std::string describe_values(const Tensor& x, Site site) {
  const Tensor finite = masked_select(x, isfinite(x, site), site);
  if (finite.numel() == 0) return "all the values are NaN or infinite";
  const std::string range = text("from {} to {}", finite.min().item(site), finite.max().item(site));
  if (finite.numel() == x.numel()) return "the values range " + range;
  return text("the finite values range {}, beside {} NaN or infinite", range, x.numel() - finite.numel());
}

}  // namespace

bool detail::always_fits(DType from, DType to) {
  if (is_floating_point(from) && !is_floating_point(to)) return false;
  const Limits given = limits_of(from);
  const Limits room = limits_of(to);
  return to == bool_ || (given.lowest.to<double>() >= room.lowest.to<double>() &&
                         given.highest.to<double>() <= room.highest.to<double>());
}

Tensor detail::misfits(const Tensor& x, const Tensor& converted, Site site) {
  if (converted.dtype() == bool_) return isnan(x, site);
  // Rounding decides what overflows: 65519 is 65504 in float16, and 65520 is infinite.
  if (converted.is_floating_point()) return logical_and(isfinite(x, site), isinf(converted, site), site);
  const IntegerInfo room = iinfo(converted.dtype());
  if (!x.is_floating_point()) {
    const Tensor wide = x.to(int64, site);
    return logical_or(lt(wide, room.min, site), gt(wide, room.max, site), site);
  }
  // Both bounds are 0 or powers of two, and so exact. NaN is within neither.
  const Tensor whole = trunc(x.to(float64, site), site);
  const Tensor fits = logical_and(ge(whole, static_cast<double>(room.min), site),
                                  lt(whole, static_cast<double>(room.max) + 1, site), site);
  return logical_not(fits, site);
}

Tensor checked_to(const Tensor& x, DType dtype, Site site) {
  if (!x.defined()) fail("checked_to: the tensor is undefined; pass one that holds values");
  Tensor converted = to(x, dtype, site);
  if (detail::always_fits(x.dtype(), dtype)) return converted;

  const NoGrad paused;
  const auto count = detail::misfits(x, converted, site).sum({}, false, site).item<std::int64_t>(site);
  if (count == 0) return converted;
  const Limits room = limits_of(dtype);
  const bool needs_numbers = !is_floating_point(dtype) && !isfinite(x, site).all(site).item<bool>(site);
  fail("checked_to: {} of {} values of {} would not fit {}, which holds {} to {}; {}; {}", count, x.numel(),
       x.dtype(), dtype, room.lowest, room.highest, describe_values(x, site),
       needs_numbers ? "replace what is not finite with nan_to_num, and clamp the rest"
                     : "scale or clamp them, or use a wider dtype");
}

}  // namespace reel
