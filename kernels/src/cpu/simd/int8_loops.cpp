#include "cpu/simd/int8_loops.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/simd/target.hpp"
#include "reel/core/geometry.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/int8_loops.cpp"
#include <hwy/foreach_target.h>
// Only after foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Floats = hn::ScalableTag<float>;
using Ints = hn::RebindToSigned<Floats>;
using Bytes = hn::Rebind<std::uint8_t, Floats>;
constexpr int lanes = static_cast<int>(hn::MaxLanes(Floats()));

// A tile's sums fill 24 of AVX-512's 32 registers, and 12 of AVX2's 16.
constexpr int tile_rows = 6;
constexpr int tile_blocks = HWY_TARGET == HWY_AVX3 ? 4 : 1;
using TileSums = std::int32_t[tile_rows][tile_blocks * int8_block];

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2

/// A word of weights in each lane.
template <Int8Words words>
HWY_INLINE hn::Vec<Ints> load_weights(const std::int8_t* weights) {
  if constexpr (words == Int8Words::quads) {
    return hn::BitCast(Ints(), hn::LoadU(hn::Repartition<std::int8_t, Ints>(), weights));
  } else {
    const hn::Repartition<std::int16_t, Ints> halves;
    const hn::Rebind<std::int8_t, decltype(halves)> narrow;
    return hn::BitCast(Ints(), hn::PromoteTo(halves, hn::LoadU(narrow, weights)));
  }
}

/// Highway has no VNNI, and with intrinsics GCC copies each sum from register to register.
template <Int8Words words>
HWY_INLINE void add_products(hn::Vec<Ints>& sum, hn::Vec<Ints> inputs, hn::Vec<Ints> weights) {
  auto total = sum.raw;
  if constexpr (words == Int8Words::quads) {
    asm("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(inputs.raw), "v"(weights.raw));
  } else {
    decltype(total) products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+v"(total), "=&v"(products)
        : "v"(inputs.raw), "v"(weights.raw));
  }
  sum.raw = total;
}

/// Raises `best` to the sums of one window for each row, or sets it for the first.
template <Int8Words words, int rows, int blocks>
HWY_INLINE void sum_window(const Int8Product& product, const std::uint8_t* const* starts, std::size_t window,
                           const std::int8_t* weights, TileSums& best) {
  constexpr int word = static_cast<int>(words);
  constexpr int per_block = int8_block / lanes;
  constexpr int vectors = blocks * per_block;
  const std::int64_t block_bytes = product.filters->weights.stride(1);
  const std::int64_t segment_bytes = 4 * product.filters->words_per_segment;
  hn::Vec<Ints> sums[rows * vectors];
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; ++i) sums[i] = hn::Zero(Ints());
  for (const std::int64_t segment : product.segments) {
    std::int64_t at = product.windows[window] + segment;
    const std::int64_t end = at + segment_bytes;
    do {
      hn::Vec<Ints> column[vectors];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v)
        column[v] = load_weights<words>(weights + v / per_block * block_bytes + v % per_block * lanes * word);
#pragma GCC unroll 6
      for (int row = 0; row < rows; ++row) {
        std::int32_t inputs;
        std::memcpy(&inputs, starts[row] + at, sizeof inputs);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v)
          add_products<words>(sums[row * vectors + v], hn::Set(Ints(), inputs), column[v]);
      }
      weights += int8_block * word;
      at += 4;
    } while (at < end);
  }
#pragma GCC unroll 24
  for (int i = 0; i < rows * vectors; ++i) {
    std::int32_t* const place = &best[i / vectors][i % vectors * lanes];
    hn::Store(window == 0 ? sums[i] : hn::Max(sums[i], hn::Load(Ints(), place)), Ints(), place);
  }
}

#else

/// The same in plain loops, which the compiler vectorises.
template <Int8Words words, int rows, int blocks>
HWY_INLINE void sum_window(const Int8Product& product, const std::uint8_t* const* starts, std::size_t window,
                           const std::int8_t* weights, TileSums& best) {
  static_assert(words == Int8Words::pairs && blocks == 1);
  std::int32_t sums[rows][int8_block] = {};
  for (const std::int64_t segment : product.segments) {
    for (std::int64_t step = 0; step < product.filters->words_per_segment;
         ++step, weights += 2 * int8_block) {
#pragma GCC unroll 6
      for (int row = 0; row < rows; ++row) {
        std::int16_t inputs[2];
        std::memcpy(inputs, starts[row] + product.windows[window] + segment + 4 * step, sizeof inputs);
#pragma omp simd
        for (int i = 0; i < int8_block; ++i)
          sums[row][i] += inputs[0] * weights[2 * i] + inputs[1] * weights[2 * i + 1];
      }
    }
  }
  for (int row = 0; row < rows; ++row) {
    for (int i = 0; i < int8_block; ++i)
      best[row][i] = window == 0 ? sums[row][i] : std::max(sums[row][i], best[row][i]);
  }
}

#endif

template <class Tag, class T>
HWY_INLINE void store_first(hn::Vec<Tag> values, Tag tag, T* out, std::int64_t count) {
  if (count >= lanes) return hn::StoreU(values, tag, out);
  T buffer[lanes];
  hn::StoreU(values, tag, buffer);
  std::copy_n(buffer, count, out);
}

/// clamp(round(x * (1 / scale)) + zero_point, 0, 255), as `quantize` has it.
class ToBytes {
 public:
  explicit ToBytes(ByteScale scale) : inverse_(1 / scale.scale), zero_point_(scale.zero_point) {}

  HWY_INLINE hn::Vec<Bytes> operator()(hn::Vec<Floats> x) const {
    const auto steps = hn::Clamp(hn::Mul(x, hn::Set(Floats(), inverse_)),
                                 hn::Set(Floats(), static_cast<float>(-zero_point_)),
                                 hn::Set(Floats(), static_cast<float>(UINT8_MAX - zero_point_)));
    // Floats near 1.5 * 2^23 are whole numbers, so this sum rounds to the nearest even, into its low bits.
    constexpr std::int32_t bits_of_shift = 0x4b400000;
    const auto shifted = hn::BitCast(Ints(), hn::Add(steps, hn::Set(Floats(), 0x1.8p23F)));
    return hn::DemoteTo(Bytes(), hn::Sub(shifted, hn::Set(Ints(), bits_of_shift - zero_point_)));
  }

 private:
  float inverse_;
  std::int32_t zero_point_;
};

/// Scales are positive, so the largest sum of a pool is also its largest result, and only that comes here.
HWY_NOINLINE void finish(const Int8Product& product, const TileSums& sums, std::int64_t first_pixel, int rows,
                         std::int64_t first, std::int64_t columns) {
  const Int8Filters& filters = *product.filters;
  const ToBytes to_bytes(product.ending->output);
  const bool relu = product.ending->relu;
  float* const floats = product.floats;
  std::uint8_t* const bytes = product.bytes;
  const std::int64_t stride = product.out_stride;
  for (std::int64_t i = 0; i < columns; i += lanes) {
    const std::int64_t column = product.first_column + first + i;
    const auto offset = hn::LoadU(Ints(), &filters.offsets[column]);
    const auto scale = hn::LoadU(Floats(), &filters.scales[column]);
    const auto bias = hn::LoadU(Floats(), &filters.biases[column]);
    for (int row = 0; row < rows; ++row) {
      const auto sum = hn::ConvertTo(Floats(), hn::Sub(hn::Load(Ints(), &sums[row][i]), offset));
      auto y = hn::Add(hn::Mul(sum, scale), bias);  // not fused, since some targets cannot
      if (relu) y = hn::Max(y, hn::Zero(Floats()));
      const std::int64_t place = (first_pixel + row) * stride + first + i;
      if (bytes) {
        store_first(to_bytes(y), Bytes(), bytes + place, columns - i);
      } else {
        store_first(y, Floats(), floats + place, columns - i);
      }
    }
  }
}

template <Int8Words words, int rows, int blocks>
HWY_NOINLINE void multiply_tile(const Int8Product& product, std::int64_t pixel, std::int64_t first) {
  const Array& packed = product.filters->weights;
  const auto* weights =
      packed.data<std::int8_t>() + (product.first_column + first) / int8_block * packed.stride(1);
  const std::uint8_t* starts[rows];
  for (int row = 0; row < rows; ++row) starts[row] = product.input + product.pixels[pixel + row];
  alignas(64) TileSums best;
  std::size_t window = 0;
  do {
    sum_window<words, rows, blocks>(product, starts, window, weights, best);
  } while (++window < product.windows.size());
  finish(product, best, pixel, rows, first, std::min(product.columns - first, blocks * int8_block));
}

/// The columns from `first` on, in the widest tiles that they fill.
template <Int8Words words, int blocks = tile_blocks>
void multiply_columns(const Int8Product& product, std::int64_t first = 0) {
  const std::int64_t pixels = std::ssize(product.pixels);
  for (; ceil_div(product.columns - first, int8_block) >= blocks; first += blocks * int8_block) {
    std::int64_t pixel = 0;
    for (; pixel + tile_rows <= pixels; pixel += tile_rows)
      multiply_tile<words, tile_rows, blocks>(product, pixel, first);
    for (; pixel < pixels; ++pixel) multiply_tile<words, 1, blocks>(product, pixel, first);
  }
  if constexpr (blocks > 1) multiply_columns<words, blocks - 1>(product, first);
}

void multiply_int8(const Int8Product& product) {
#if HWY_TARGET == HWY_AVX3
  if (product.filters->words == Int8Words::quads) return multiply_columns<Int8Words::quads>(product);
#endif
  multiply_columns<Int8Words::pairs>(product);
}

bool quantize_run(std::uint8_t* out, const float* values, std::int64_t count, ByteScale scale) {
  const ToBytes to_bytes(scale);
  auto has_nan = hn::IsNaN(hn::Zero(Floats()));
  for (std::int64_t i = 0; i < count; i += lanes) {
    float last[lanes] = {};
    const bool is_whole = i + lanes <= count;
    if (!is_whole) std::copy(values + i, values + count, last);
    const auto x = hn::LoadU(Floats(), is_whole ? values + i : last);
    has_nan = hn::Or(has_nan, hn::IsNaN(x));
    store_first(to_bytes(x), Bytes(), out + i, count - i);
  }
  return hn::AllFalse(Floats(), has_nan);
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels {

Int8Words best_int8_words() {
#if HWY_ARCH_X86
  if (cpu::active_target() == cpu::SimdTarget::avx512 && __builtin_cpu_supports("avx512vnni"))
    return Int8Words::quads;
#endif
  return Int8Words::pairs;
}

namespace cpu {

void multiply_int8(const Int8Product& product) { REEL_SIMD(multiply_int8)(product); }

bool quantize_run(std::uint8_t* out, const float* values, std::int64_t count, ByteScale scale) {
  return REEL_SIMD(quantize_run)(out, values, count, scale);
}

}  // namespace cpu
}  // namespace reel::kernels
#endif
