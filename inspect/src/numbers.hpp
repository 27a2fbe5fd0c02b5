#pragma once

#include <string>

#include "reel/autograd/tensor.hpp"

// Questions about a tensor's values. Ask them where ops are not recorded, as in an observer's callback.

namespace reel::inspect {

/// True also for an undefined tensor.
bool is_all_finite(const Tensor& x);
bool is_all_zero(const Tensor& x);
/// How many elements are not zero, or are true.
std::int64_t count_of(const Tensor& x);
/// Whether the two look at the same memory.
bool shares_storage(const Tensor& a, const Tensor& b);

/// To four significant digits, without trailing zeros: "0.25", "3", "1e-08".
std::string number_text(double value);
/// "from 0 to 255", of the finite values; or the value, if there is but one.
std::string range_text(const Tensor& x);

}  // namespace reel::inspect
