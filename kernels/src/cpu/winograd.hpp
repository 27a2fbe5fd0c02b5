#pragma once

#include "cpu/correlation.hpp"

// Note [Winograd]. Two outputs of a filter g of three taps, on four inputs d, need only four products:
//
//   m0 = (d0 - d2) g0                    y0 = m0 + m1 + m2
//   m1 = (d1 + d2) (g0 + g1 + g2) / 2    y1 = m3 + m1 - m2
//   m2 = (d2 - d1) (g0 - g1 + g2) / 2
//   m3 = (d3 - d1) g2
//
// Along both axes, a tile of 2 x 2 outputs takes 16 products, or points, where the plain sum takes 36. The
// sum over the input channels is taken before the last step, so each point is one matrix product, [tiles,
// in channels] by [in channels, out channels], and the additions are shared among all the channels. This is
// F(2 x 2, 3 x 3) of Lavin and Gray (2015). It rounds about as well as the plain sum; larger tiles do not.
// But a weight of 0 cancels its input only to within rounding, and an infinite input gives NaN.

namespace reel::kernels::cpu {

/// Whether Winograd's method applies to a correlation from `source` to `out`, and is the faster.
bool suits_winograd(const Array& out, const Array& source, std::int64_t groups, const AxisTaps& down,
                    const AxisTaps& across);

/// Whether all the weights at one place of the window are 0, as under a causal mask. What that hides must not
/// reach the result at all, so such filters get the plain sum.
bool has_empty_tap(const Array& filters);

/// `out` is channels-last, and `filters` are [out channels, in channels, height, width].
void correlate_by_winograd(const Array& out, const Array& source, const Array& filters, const AxisTaps& down,
                           const AxisTaps& across, const float* bias);

/// The filters' gradient as [shares, 3, 3, in channels, out channels], still to be summed over the shares.
Array winograd_weight_sums(const Array& grad, const Array& source, const AxisTaps& down,
                           const AxisTaps& across);

}  // namespace reel::kernels::cpu
