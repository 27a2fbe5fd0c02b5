#pragma once

#include <cstdint>

#include "cpu/simd/micro_kernel.hpp"

// Copies of operands whose rows are dense, as floats, into the orders in which the micro-kernel reads them.
// Both walk along the rows of the source, so that the CPU sees a stream and fetches ahead.

namespace reel::kernels::cpu {

/// Copies `panels` whole panels of B, [rows, panels * panel_width], to places `panel_step` apart.
void pack_panels(float* to, std::int64_t panel_step, const Block& from, std::int64_t rows,
                 std::int64_t panels);

/// The elements from one strip to the next. A strip is written in whole vectors, and so has room to spare.
constexpr std::int64_t strip_step(std::int64_t depth) { return tile_rows * depth + 16; }

/// Copies the transpose of a float32 A, [depth, rows], to strips [depth, tile_rows].
void pack_strips(float* to, const Block& from, std::int64_t depth, std::int64_t rows);

}  // namespace reel::kernels::cpu
