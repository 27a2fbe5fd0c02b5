#include "numbers.hpp"

#include <cmath>

#include "reel/core/fail.hpp"

namespace reel::inspect {

bool is_all_finite(const Tensor& x) {
  if (!x.defined() || !x.is_floating_point()) return true;
  // A sum is the quickest pass over the values, and is finite unless one of them is not, or it overflows.
  if (std::isfinite(x.sum(x.dtype() == float64 ? float64 : float32).item<double>())) return true;
  return isfinite(x).all().item<bool>();
}

bool is_all_zero(const Tensor& x) { return count_of(x) == 0; }

std::int64_t count_of(const Tensor& x) {
  return (x.dtype() == bool_ ? x : x != 0).sum().item<std::int64_t>();
}

bool shares_storage(const Tensor& a, const Tensor& b) {
  return a.defined() && b.defined() && a.array().storage() == b.array().storage();
}

std::string number_text(double value) {
  if (std::isnan(value)) return "nan";
  if (value == 0) return "0";
  if (std::abs(value) < 1e9 && value == std::round(value)) return text("{:.0f}", value);
  return text("{:.4g}", value);
}

std::string range_text(const Tensor& x) {
  const Tensor wide = x.to(float64);
  const Tensor finite = masked_select(wide, isfinite(wide));
  if (finite.numel() == 0) return x.numel() == 0 ? "empty" : "not finite";
  const auto low = finite.min().item<double>();
  const auto high = finite.max().item<double>();
  return low == high ? number_text(low) : text("from {} to {}", number_text(low), number_text(high));
}

}  // namespace reel::inspect
