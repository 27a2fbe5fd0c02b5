#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "reel/autograd/state_dict.hpp"
#include "reel/nn/module.hpp"

namespace reel::amp {

/// The options of range_report.
struct RangeReportOptions {
  /// What the gradients, as they are now, are multiplied by before they are judged.
  double scale = 1;
};

/// How one gradient would fare in float16. The shares are of all its elements, from 0 to 1.
struct GradientRange {
  std::string name = {};
  std::int64_t numel = 0;  ///< 0 for a parameter without a gradient
  double zero = 0;         ///< is 0 already
  double vanish = 0;       ///< is not 0, and would round to it
  double subnormal = 0;    ///< would stay, with fewer than float16's 11 bits
  double overflow = 0;     ///< is finite, and would round to infinity
  double nonfinite = 0;    ///< is NaN or infinite already
  /// The extremes of the finite magnitudes above 0, before scaling; 0 where there are none.
  double smallest = 0;
  double largest = 0;
};

/// What `range_report` has found.
struct RangeReport {
  double scale = 1;
  std::vector<GradientRange> parameters = {};
  /// Of all the gradients as one.
  GradientRange total = {};

  /// Throws Error for a name that is not there.
  const GradientRange& at(std::string_view name) const;
};

/// For each parameter, the share of its gradient that would vanish or overflow in float16 at a scale. Call it
/// after a backward pass in float32, or after unscaling. It changes nothing, and reads from the device.
RangeReport range_report(const nn::Module& model, const RangeReportOptions& options = {}, Site site = {});
RangeReport range_report(const StateDict& named_parameters, const RangeReportOptions& options = {},
                         Site site = {});

/// A table with a row for each parameter.
std::string to_string(const RangeReport& report);
std::ostream& operator<<(std::ostream& out, const RangeReport& report);

}  // namespace reel::amp
