#include "cpu/simd/winograd_loops.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/winograd_loops.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

/// A row or a column of a square.
template <int length>
struct Line {
  Lanes<float> at[length];
};

HWY_INLINE Line<4> of_input(const Line<4>& d) {
  return {{d.at[0] - d.at[2], d.at[1] + d.at[2], d.at[2] - d.at[1], d.at[3] - d.at[1]}};
}

HWY_INLINE Line<4> of_filter(const Line<3>& g) {
  const Lanes<float> ends = g.at[0] + g.at[2];
  return {{g.at[0], (ends + g.at[1]) * 0.5, (ends - g.at[1]) * 0.5, g.at[2]}};
}

HWY_INLINE Line<2> of_output(const Line<4>& m) {
  return {{m.at[0] + (m.at[1] + m.at[2]), m.at[3] + (m.at[1] - m.at[2])}};
}

HWY_INLINE Line<4> of_output_grad(const Line<2>& y) {
  return {{y.at[0], y.at[0] + y.at[1], y.at[0] - y.at[1], y.at[1]}};
}

HWY_INLINE Line<3> of_filter_grad(const Line<4>& m) {
  const Lanes<float> middle = (m.at[1] + m.at[2]) * 0.5;
  return {{m.at[0] + middle, (m.at[1] - m.at[2]) * 0.5, middle + m.at[3]}};
}

template <int in, int out, Line<out> (*map)(const Line<in>&)>
HWY_NOINLINE void map_squares(Squares to, Squares from, std::int64_t count, std::int64_t channels) {
  using V = Lanes<float>;
  for (std::int64_t c = 0; c < channels; c += V::count) {
    const float* source = from.data + c;
    float* target =
        to.data + (c < to.panel_width ? c : c / to.panel_width * to.panel_step + c % to.panel_width);
    for (std::int64_t left = count; left > 0; --left, source += from.square_step, target += to.square_step) {
      Line<in> rows[out];
#pragma GCC unroll 4
      for (int j = 0; j < in; ++j) {
        Line<in> column;
#pragma GCC unroll 4
        for (int i = 0; i < in; ++i)
          column.at[i] = V::load(source + i * from.row_step + j * from.column_step);
        const Line<out> mapped = map(column);
#pragma GCC unroll 4
        for (int i = 0; i < out; ++i) rows[i].at[j] = mapped.at[i];
      }
#pragma GCC unroll 4
      for (int i = 0; i < out; ++i) {
        const Line<out> mapped = map(rows[i]);
#pragma GCC unroll 4
        for (int j = 0; j < out; ++j) mapped.at[j].store(target + i * to.row_step + j * to.column_step);
      }
    }
  }
}

void transform_squares(Transform transform, const Squares& to, const Squares& from, std::int64_t count,
                       std::int64_t channels) {
  switch (transform) {
    case Transform::input: return map_squares<4, 4, of_input>(to, from, count, channels);
    case Transform::filter: return map_squares<3, 4, of_filter>(to, from, count, channels);
    case Transform::output: return map_squares<4, 2, of_output>(to, from, count, channels);
    case Transform::output_grad: return map_squares<2, 4, of_output_grad>(to, from, count, channels);
    case Transform::filter_grad: return map_squares<4, 3, of_filter_grad>(to, from, count, channels);
  }
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {

void transform_squares(Transform transform, const Squares& to, const Squares& from, std::int64_t count,
                       std::int64_t channels) {
  REEL_SIMD(transform_squares)(transform, to, from, count, channels);
}

}  // namespace reel::kernels::cpu
#endif
