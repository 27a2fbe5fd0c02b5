#include "cpu/simd/copy_block.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "reel/core/dispatch.hpp"
#include "reel/core/geometry.hpp"
#include "reel/core/prefetch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/copy_block.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

/// Narrows or widens whole vectors of 16-bit floats, where the compiler would do worse, and returns how many
/// elements that was.
template <class To, class From>
HWY_INLINE std::int64_t convert_natively([[maybe_unused]] To* to, [[maybe_unused]] const From* from,
                                         [[maybe_unused]] std::int64_t count) {
  std::int64_t i = 0;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  if constexpr (std::is_same_v<To, Float16>) {
#pragma GCC unroll 4
    for (; i + 8 <= count; i += 8) {
      const __m128i halves = _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT);
      _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i), halves);
    }
  } else if constexpr (std::is_same_v<From, Float16>) {
#pragma GCC unroll 4
    for (; i + 8 <= count; i += 8) {
      _mm256_storeu_ps(to + i, _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i))));
    }
  }
#endif
#if HWY_TARGET != HWY_SCALAR
  if constexpr (std::is_same_v<To, BFloat16>) {
    // BFloat16's own rounding, which leaves the result in the upper half of each lane.
    using V = Lanes<float>;
    const hn::RebindToUnsigned<V::Tag> wide;
    const hn::Repartition<std::uint16_t, V::Tag> halves;
    hn::Vec<decltype(halves)> rounded[2];
    for (; i + 2 * V::count <= count; i += 2 * V::count) {
#pragma GCC unroll 2
      for (int j = 0; j < 2; ++j) {
        const V x = V::load(from + i + j * V::count);
        const auto bits = hn::BitCast(wide, select(isnan(x), V(NAN), x).raw);
        const auto odd = hn::And(hn::ShiftRight<16>(bits), hn::Set(wide, 1));
        rounded[j] = hn::BitCast(halves, hn::Add(hn::Add(bits, hn::Set(wide, 0x7fff)), odd));
      }
      hn::StoreU(hn::ConcatOdd(halves, rounded[1], rounded[0]), halves, &to[i].bits);
    }
  } else if constexpr (std::is_same_v<From, BFloat16>) {
    // Eight at a time, which suits the short rows that packing copies.
    const hn::CappedTag<std::uint32_t, 8> wide;
    const hn::Rebind<std::uint16_t, decltype(wide)> halves;
    const hn::Rebind<float, decltype(wide)> floats;
    constexpr auto lanes = static_cast<std::int64_t>(hn::MaxLanes(wide));
#pragma GCC unroll 2
    for (; i + lanes <= count; i += lanes) {
      hn::StoreU(
          hn::BitCast(floats, hn::ShiftLeft<16>(hn::PromoteTo(wide, hn::LoadU(halves, &from[i].bits)))),
          floats, to + i);
    }
  }
#endif
  return i;
}

/// For rows of neighbouring elements, to or from float. The compiler vectorises the scalar conversions.
template <class To, class From>
void convert_rows(Block to, Block from, std::int64_t rows, std::int64_t columns) {
  // The side that is not float is the one in memory, and comes in stretches too short for the CPU to learn.
  // So this asks for what lies some rows, or some 2 KB, further on, which the next call is likely to want.
  constexpr bool widens = std::is_same_v<To, float>;
  constexpr std::int64_t size = widens ? sizeof(From) : sizeof(To);
  constexpr std::int64_t stretch = 256;
  const std::int64_t ahead = rows > 1 ? ceil_div(2048, std::min(columns * size, std::int64_t{512})) * size *
                                            (widens ? from : to).row_stride
                                      : 2048;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; column += stretch) {
      To* out = static_cast<To*>(to.data) + row * to.row_stride + column;
      const From* in = static_cast<const From*>(from.data) + row * from.row_stride + column;
      const std::int64_t count = std::min(stretch, columns - column);
      prefetch(widens ? static_cast<const void*>(in) : out, ahead, count * size);
      const std::int64_t done = convert_natively(out, in, count);
      if (done == count) continue;
#pragma omp simd
      for (std::int64_t i = done; i < count; ++i) {
        if constexpr (std::is_arithmetic_v<To>) {
          out[i] = convert<To>(in[i]);
        } else {
          out[i].bits = To(in[i]).bits;
        }
      }
    }
  }
}

template <class To>
void convert_rows_from_float(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  convert_rows<To, float>(to, from, rows, columns);
}

template <class From>
void convert_rows_to_float(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  convert_rows<float, From>(to, from, rows, columns);
}

/// Short rows of floats, for which a call of memcpy would cost more than the copy.
void copy_short_rows(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  using V = Lanes<float>;
  auto* out = static_cast<float*>(to.data);
  const auto* in = static_cast<const float*>(from.data);
  const std::int64_t out_stride = to.row_stride;
  const std::int64_t in_stride = from.row_stride;
  for (; rows > 0; --rows, out += out_stride, in += in_stride) {
    for (std::int64_t i = 0; i < columns; i += V::count)
      V::load(in + i, columns - i).store(out + i, columns - i);
  }
}

HWY_INLINE void copy_line(float* to, std::int64_t to_step, const float* from, std::int64_t from_step,
                          std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_step, from + i * from_step, sizeof(float));
}

/// Floats from a block whose columns are dense to one whose rows are.
void transpose_floats(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  auto* const out = static_cast<float*>(to.data);
  const auto* const in = static_cast<const float*>(from.data);
  const std::int64_t out_stride = to.row_stride;
  const std::int64_t in_stride = from.column_stride;
  std::int64_t rows_done = 0;
  std::int64_t columns_done = 0;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  // Four rows by eight columns at a time. Loading the halves apart spares the shuffles that cross them.
  const hn::FixedTag<float, 8> eight;
  const hn::FixedTag<float, 4> four;
  rows_done = rows / 4 * 4;
  columns_done = columns / 8 * 8;
  for (std::int64_t column = 0; column < columns_done; column += 8) {
    for (std::int64_t row = 0; row < rows_done; row += 4) {
      hn::Vec<decltype(eight)> v[4];
#pragma GCC unroll 4
      for (int i = 0; i < 4; ++i) {
        const float* low = in + (column + i) * in_stride + row;
        v[i] = hn::Combine(eight, hn::LoadU(four, low + 4 * in_stride), hn::LoadU(four, low));
      }
      const auto even_front = hn::InterleaveLower(eight, v[0], v[2]);
      const auto even_back = hn::InterleaveUpper(eight, v[0], v[2]);
      const auto odd_front = hn::InterleaveLower(eight, v[1], v[3]);
      const auto odd_back = hn::InterleaveUpper(eight, v[1], v[3]);
      float* corner = out + row * out_stride + column;
      hn::StoreU(hn::InterleaveLower(eight, even_front, odd_front), eight, corner);
      hn::StoreU(hn::InterleaveUpper(eight, even_front, odd_front), eight, corner + out_stride);
      hn::StoreU(hn::InterleaveLower(eight, even_back, odd_back), eight, corner + 2 * out_stride);
      hn::StoreU(hn::InterleaveUpper(eight, even_back, odd_back), eight, corner + 3 * out_stride);
    }
  }
#endif
  for (std::int64_t row = rows_done; row < rows; ++row)
    copy_line(out + row * out_stride, 1, in + row, in_stride, columns_done);
  for (std::int64_t column = columns_done; column < columns; ++column)
    copy_line(out + column, out_stride, in + column * in_stride, 1, rows);
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {
namespace {

using CopyFunction = void (*)(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns);

template <class To, class From>
void copy_strided(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  const std::int64_t out_stride = to.column_stride;
  const std::int64_t in_stride = from.column_stride;
  for (std::int64_t row = 0; row < rows; ++row) {
    To* out = static_cast<To*>(to.data) + row * to.row_stride;
    const From* in = static_cast<const From*>(from.data) + row * from.row_stride;
    for (std::int64_t i = 0; i < columns; ++i) out[i * out_stride] = convert<To>(in[i * in_stride]);
  }
}

void copy_bytes(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    std::memmove(to.at(row, 0).data, from.at(row, 0).data, columns * element_size(to.dtype));
  }
}

/// Spreads the one element of each row of `from` over a row of `to`.
template <class T>
void spread(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  for (std::int64_t row = 0; row < rows; ++row) {
    T* out = static_cast<T*>(to.data) + row * to.row_stride;
    const T value = static_cast<const T*>(from.data)[row * from.row_stride];
#pragma omp simd
    for (std::int64_t i = 0; i < columns; ++i) out[i] = value;
  }
}

/// A transpose to floats from 16 bits: each part is widened in the first-level cache, and transposed from
/// there.
void widen_and_transpose(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  constexpr std::int64_t part_rows = 128;
  constexpr std::int64_t part_columns = 16;
  alignas(64) float buffer[part_rows * part_columns];
  const Block widened{buffer, float32, 1, part_rows};
  for (std::int64_t column = 0; column < columns; column += part_columns) {
    for (std::int64_t row = 0; row < rows; row += part_rows) {
      const std::int64_t height = std::min(part_rows, rows - row);
      const std::int64_t width = std::min(part_columns, columns - column);
      copy_block(widened, from.at(row, column), height, width);
      copy_block(to.at(row, column), widened, height, width);
    }
  }
}

CopyFunction choose(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  const bool dense_rows = to.column_stride == 1 && from.column_stride == 1;
  if (to.dtype == from.dtype && to.column_stride == 1) {
    if (dense_rows) return to.dtype == float32 && columns <= 64 ? REEL_SIMD(copy_short_rows) : copy_bytes;
    if (from.column_stride == 0)
      return dispatch(to.dtype, []<class T>(T) -> CopyFunction { return spread<T>; });
    if (from.row_stride == 1 && to.dtype == float32) return REEL_SIMD(transpose_floats);
  }
  if (dense_rows && from.dtype == float32) {
    return dispatch(to.dtype, []<class T>(T) { return REEL_SIMD(convert_rows_from_float<T>); });
  }
  if (dense_rows && to.dtype == float32) {
    return dispatch(from.dtype, []<class T>(T) { return REEL_SIMD(convert_rows_to_float<T>); });
  }
  if (to.dtype == float32 && to.column_stride == 1 && element_size(from.dtype) == 2 && from.row_stride == 1 &&
      rows >= 8)
    return widen_and_transpose;
  return dispatch(to.dtype, [&]<class To>(To) {
    return dispatch(from.dtype, []<class From>(From) -> CopyFunction { return copy_strided<To, From>; });
  });
}

}  // namespace

void copy_block(const Block& to, const Block& from, std::int64_t rows, std::int64_t columns) {
  if (to.column_stride != 1 && to.row_stride == 1 && rows > 1) {
    return copy_block(to.transposed(), from.transposed(), columns,
                      rows);  // NOLINT(*-suspicious-call-argument)
  }
  if (to.row_stride == columns * to.column_stride && from.row_stride == columns * from.column_stride) {
    columns *= rows;  // the rows join up
    rows = 1;
  }
  choose(to, from, rows, columns)(to, from, rows, columns);
}

}  // namespace reel::kernels::cpu
#endif
