#include "cpu/simd/packing.hpp"

#include <algorithm>

#include "reel/core/geometry.hpp"
#include "reel/core/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/packing.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

// Far enough, by estimate, to hide a fetch from the last cache.
constexpr std::int64_t rows_ahead = 12;

void pack_panels(float* to, std::int64_t panel_step, const Block& from, std::int64_t rows,
                 std::int64_t panels) {
  using V = Lanes<float>;
  const std::int64_t width = cpu::panel_width<float>();
  const std::int64_t stride = from.row_stride;
  const auto* row = static_cast<const float*>(from.data);
  for (; rows > 0; --rows, row += stride, to += width) {
    for (std::int64_t panel = 0; panel < panels; ++panel) {
      for (std::int64_t i = 0; i < width; i += 2 * V::count) {
        const float* const pair = row + panel * width + i;
        prefetch(pair, rows_ahead * stride * std::int64_t{sizeof(float)});
        V::load(pair).store(to + panel * panel_step + i);
        V::load(pair + V::count).store(to + panel * panel_step + i + V::count);
      }
    }
  }
}

void pack_strips(float* to, const Block& from, std::int64_t depth, std::int64_t rows) {
  // Eight floats are one load and one store. The two too many are overwritten by the next step's.
  constexpr std::int64_t moved = 8;
  const std::int64_t stride = from.row_stride;
  const std::int64_t step = strip_step(depth);
  const auto* line = static_cast<const float*>(from.data);
  const hn::CappedTag<float, moved> tag;
  const auto move = [&](float* out, const float* in) HWY_ATTR {
    for (std::size_t i = 0; i < moved; i += hn::MaxLanes(tag))
      hn::StoreU(hn::LoadU(tag, in + i), tag, out + i);
  };
  // The source has something after each line but the last, unless its lines overlap.
  const std::int64_t safe_depth = stride >= moved ? depth - 1 : 0;
  for (std::int64_t k = 0; k < depth; ++k, line += stride, to += tile_rows) {
    float* out = to;
    if (k < safe_depth) {
      prefetch(line, rows_ahead * stride * std::int64_t{sizeof(float)}, rows * std::int64_t{sizeof(float)});
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < rows; i += tile_rows, out += step) move(out, line + i);
    } else {
      for (std::int64_t i = 0; i < rows; i += tile_rows, out += step)
        std::copy_n(line + i, std::min(tile_rows, rows - i), out);
    }
  }
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {

void pack_panels(float* to, std::int64_t panel_step, const Block& from, std::int64_t rows,
                 std::int64_t panels) {
  if (from.dtype == float32) return REEL_SIMD(pack_panels)(to, panel_step, from, rows, panels);
  // Others are widened in the first-level cache, a few rows at a time.
  constexpr std::int64_t room = 2048;
  alignas(64) float buffer[room];
  const std::int64_t width = panel_width<float>();
  for (std::int64_t panel = 0; panel < panels; panel += room / width) {
    const std::int64_t count = std::min(room / width, panels - panel);
    const Block widened{buffer, float32, count * width};
    const std::int64_t height = room / widened.row_stride;
    for (std::int64_t row = 0; row < rows; row += height) {
      copy_block(widened, from.at(row, panel * width), std::min(height, rows - row), widened.row_stride);
      REEL_SIMD(pack_panels)(to + panel * panel_step + row * width, panel_step, widened,
                             std::min(height, rows - row), count);
    }
  }
}

void pack_strips(float* to, const Block& from, std::int64_t depth, std::int64_t rows) {
  REEL_SIMD(pack_strips)(to, from, depth, rows);
}

}  // namespace reel::kernels::cpu
#endif
