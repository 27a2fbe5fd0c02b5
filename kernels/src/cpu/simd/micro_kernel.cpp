#include "cpu/simd/micro_kernel.hpp"

#include <algorithm>
#include <cstring>

#include "cpu/simd/packing.hpp"
#include "reel/core/geometry.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/simd/micro_kernel.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

// A tile takes 6 x vectors registers for its sums, `vectors` for a row of B and one for an element of A:
// 29 of the 32 that AVX-512 and NEON have, and 15 of AVX2's 16.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_NEON
constexpr int tile_vectors = 4;
#else
constexpr int tile_vectors = 2;
#endif

/// sum + a * b, or the same with the two products of each pair.
template <Bf16Dot dot, class T>
HWY_INLINE Lanes<T> multiply_add(Lanes<T> a, Lanes<T> b, Lanes<T> sum) {
  if constexpr (dot == Bf16Dot::none) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
    // Left to choose among the forms of an FMA, GCC moves the sums about in an unrolled loop, and spills one.
    if constexpr (std::is_same_v<T, float>) {
      auto total = sum.raw.raw;
      asm volatile("vfmadd231ps %2, %1, %0" : "+v"(total) : "v"(a.raw.raw), "v"(b.raw.raw));
      sum.raw.raw = total;
      return sum;
    }
#endif
    return fma(a, b, sum);
  } else if constexpr (dot == Bf16Dot::stand_in) {
    const typename Lanes<T>::Tag floats;
    const hn::RebindToUnsigned<decltype(floats)> bits;
    const Lanes<T> high_half = hn::BitCast(floats, hn::Set(bits, 0xffff0000U));
    const Lanes<T> a_low = hn::BitCast(floats, hn::ShiftLeft<16>(hn::BitCast(bits, a.raw)));
    const Lanes<T> b_low = hn::BitCast(floats, hn::ShiftLeft<16>(hn::BitCast(bits, b.raw)));
    return fma(a_low, b_low, fma(a & high_half, b & high_half, sum));
  } else {
#if HWY_TARGET == HWY_AVX3
    // The intrinsic would need all that it is inlined into compiled for a target that Highway lacks.
    __m512 total = sum.raw.raw;
    asm("vdpbf16ps %2, %1, %0" : "+v"(total) : "v"(a.raw.raw), "v"(b.raw.raw));
    sum.raw.raw = total;
#endif
    return sum;
  }
}

/// A version of the loop along the inner dimension. Where the steps through A and B are known, several share
/// one increment and one branch, and little but loads and FMAs is left. That gains a seventh where another
/// thread shares the core's decoder.
struct Steps {
  std::int64_t a = 0;  ///< 0 where it is known only at run time
  std::int64_t b = 0;
  int at_once = 1;
  bool has_rest = false;  ///< whether the depth may be no multiple of that
};

/// The tiles that take enough of the time to be worth several unrolled copies of their loop.
template <class T, Bf16Dot dot, int rows>
constexpr bool is_tuned = std::is_same_v<T, float> && dot != Bf16Dot::stand_in && rows > 2;

/// The sums of one tile of C, in registers.
template <class T, Bf16Dot dot, int rows, int vectors>
class Tile {
  using V = Lanes<T>;

 public:
  HWY_INLINE Tile() {
#pragma GCC unroll 24
    for (int i = 0; i < rows * vectors; ++i) sums_[i / vectors][i % vectors] = 0;
  }

  template <Steps steps>
  HWY_INLINE void add_products(const Product<T>& product, const T* const* a, const T* b) {
    const std::int64_t a_step = steps.a > 0 ? steps.a : product.a_step;
    const std::int64_t b_step = steps.b > 0 ? steps.b : product.b_step;
    const auto depth = static_cast<std::uint64_t>(product.depth);
    for (std::int64_t run = 0; run < product.run_count; ++run) {
      std::int64_t at = product.runs[run];
      for (std::uint64_t left = depth / steps.at_once; left > 0; --left) {
#pragma GCC unroll 4
        for (int i = 0; i < steps.at_once; ++i, at += a_step, b += b_step) {
          // Or GCC would keep a pointer for each row at each of the steps, which is more than it has room
          // for.
          if constexpr (steps.a == 0) asm("" : "+r"(at));
          if constexpr (steps.b == 0) asm("" : "+r"(b));
          add_step(a, at, b);
        }
      }
      for (std::uint64_t left = steps.has_rest ? depth % steps.at_once : 0; left > 0;
           --left, at += a_step, b += b_step)
        add_step(a, at, b);
    }
  }

  /// `last_valid` counts the lanes of the last vector.
  HWY_INLINE void store(const Product<T>& product, T* const* c, std::int64_t column,
                        std::int64_t last_valid) {
    const auto valid = [last_valid](int j) { return j == vectors - 1 ? last_valid : V::count; };
    if (product.add_to_c) {
#pragma GCC unroll 24
      for (int i = 0; i < rows * vectors; ++i) {
        V& sum = sums_[i / vectors][i % vectors];
        sum = sum + V::load(c[i / vectors] + column + i % vectors * V::count, valid(i % vectors));
      }
    }
    if (product.bias) {
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) {
        const V shift = V::load(product.bias + column + j * V::count, valid(j));
#pragma GCC unroll 6
        for (int i = 0; i < rows; ++i) sums_[i][j] = sums_[i][j] + shift;
      }
    }
    if (product.relu) {
#pragma GCC unroll 24
      for (int i = 0; i < rows * vectors; ++i)
        sums_[i / vectors][i % vectors] = relu(sums_[i / vectors][i % vectors]);
    }
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      T* const row = c[i] + column;
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) sums_[i][j].store(row + j * V::count, valid(j));
    }
  }

 private:
  HWY_INLINE void add_step(const T* const* a, std::int64_t at, const T* b) {
    V b_row[vectors];
#pragma GCC unroll 4
    for (int j = 0; j < vectors; ++j) b_row[j] = V::load(b + j * V::count);
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      const V factor = a[i][at];
#pragma GCC unroll 4
      for (int j = 0; j < vectors; ++j) sums_[i][j] = multiply_add<dot>(factor, b_row[j], sums_[i][j]);
    }
  }

  V sums_[rows][vectors];
};

/// A few rows of A and C. At the last edge some of them are the same row.
template <class T, int rows>
struct Strip {
  HWY_INLINE Strip(const Product<T>& product, std::int64_t first_row) {
#pragma GCC unroll 6
    for (int i = 0; i < rows; ++i) {
      const std::int64_t row = std::min(first_row + i, product.rows - 1);
      a[i] = product.a + product.a_rows[row];
      c[i] = product.c + product.c_rows[row];
    }
  }

  const T* a[rows];
  T* c[rows];
};

/// The strip's rows of A stay in the first-level cache while the whole panels of B stream past.
template <class T, Bf16Dot dot, int rows, Steps steps>
HWY_NOINLINE void multiply_whole_panels(const Product<T>& product, std::int64_t first_row) {
  constexpr std::int64_t width = tile_vectors * Lanes<T>::count;
  const Strip<T, rows> strip(product, first_row);
  const T* b = product.b;
  for (std::int64_t column = 0; column + width <= product.columns;
       column += width, b += product.b_panel_step) {
    Tile<T, dot, rows, tile_vectors> tile;
    tile.template add_products<steps>(product, strip.a, b);
    tile.store(product, strip.c, column, Lanes<T>::count);
  }
}

/// The columns after those, in the narrowest tile that holds them.
template <class T, Bf16Dot dot, int rows, int vectors = tile_vectors>
HWY_NOINLINE void multiply_last_panel(const Product<T>& product, std::int64_t first_row) {
  constexpr std::int64_t width = tile_vectors * Lanes<T>::count;
  const std::int64_t last_valid = product.columns % width - (vectors - 1) * Lanes<T>::count;
  if constexpr (vectors > 1) {
    if (last_valid <= 0) return multiply_last_panel<T, dot, rows, vectors - 1>(product, first_row);
  }
  const std::int64_t panel = product.columns / width;
  const Strip<T, rows> strip(product, first_row);
  Tile<T, dot, rows, vectors> tile;
  constexpr Steps steps = is_tuned<T, dot, rows> && vectors == 1 ? Steps{0, 0, 4, true} : Steps{};
  tile.template add_products<steps>(product, strip.a, product.b + panel * product.b_panel_step);
  tile.store(product, strip.c, panel * width, last_valid);
}

template <class T, Bf16Dot dot, int rows>
HWY_INLINE void multiply_rows(const Product<T>& product, std::int64_t first_row) {
  constexpr std::int64_t width = tile_vectors * Lanes<T>::count;
  if (product.columns % width != 0) multiply_last_panel<T, dot, rows>(product, first_row);
  if (product.columns < width) return;
  if constexpr (is_tuned<T, dot, rows>) {
    const bool is_packed = product.b_step == width;
    // A first layer's run is a row of its window, on one channel or three.
    if (is_packed && product.a_step == 1 && product.depth % 3 == 0 && product.depth < 32)
      return multiply_whole_panels<T, dot, rows, Steps{1, width, 3}>(product, first_row);
    if (product.depth >= 8) {
      if (!is_packed) return multiply_whole_panels<T, dot, rows, Steps{0, 0, 4, true}>(product, first_row);
      if (product.a_step == 1)
        return multiply_whole_panels<T, dot, rows, Steps{1, width, 4, true}>(product, first_row);
      if (product.a_step == tile_rows)
        return multiply_whole_panels<T, dot, rows, Steps{tile_rows, width, 4, true}>(product, first_row);
      return multiply_whole_panels<T, dot, rows, Steps{0, width, 4, true}>(product, first_row);
    }
  }
  multiply_whole_panels<T, dot, rows, Steps{}>(product, first_row);
}

template <class T, Bf16Dot dot>
void multiply_with(const Product<T>& product) {
  for (std::int64_t row = 0; row < product.rows;) {
    // Two rows are too few to hide the latency of an FMA, so the last eight go as four and four.
    const std::int64_t left = product.rows - row;
    if (left <= 2) return multiply_rows<T, dot, 2>(product, row);
    if (left <= 4 || left == 7 || left == 8) {
      multiply_rows<T, dot, 4>(product, row);
      row += 4;
    } else {
      multiply_rows<T, dot, tile_rows>(product, row);
      row += tile_rows;
    }
  }
}

template <class T>
void multiply(const Product<T>& product) {
  if constexpr (std::is_same_v<T, float>) {
#if HWY_TARGET == HWY_AVX3
    if (product.in_pairs && bf16_dot() == Bf16Dot::instruction)
      return multiply_with<T, Bf16Dot::instruction>(product);
#endif
    if (product.in_pairs) return multiply_with<T, Bf16Dot::stand_in>(product);
  }
  multiply_with<T, Bf16Dot::none>(product);
}

template <class T>
std::int64_t vector_width() {
  return Lanes<T>::count;
}

template <class T>
std::int64_t panel_width() {
  static_assert(widest_panel % (tile_vectors * Lanes<T>::count) == 0);
  return tile_vectors * Lanes<T>::count;
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {

template <class T>
void multiply(const Product<T>& product) {
  REEL_SIMD(multiply<T>)(product);
}

template <class T>
std::int64_t vector_width() {
  return REEL_SIMD(vector_width<T>)();
}

template <class T>
std::int64_t panel_width() {
  return REEL_SIMD(panel_width<T>)();
}

template <class T>
Panels<T>::Panels(std::int64_t depth, std::int64_t columns)
    : depth_(depth),
      columns_(columns),
      width_(std::min(panel_width<T>(), round_up(columns, vector_width<T>()))),
      count_(ceil_div(columns, width_)) {}

template <class T>
void Panels<T>::pack(T* panels, std::int64_t first_row, const Block& from, std::int64_t rows,
                     bool in_pairs) const {
  std::int64_t column = 0;
  if constexpr (std::is_same_v<T, float>) {
    if (!in_pairs && from.column_stride == 1 && width_ == panel_width<T>() && columns_ >= width_) {
      pack_panels(panels + first_row * width_, panel_step(), from, rows, columns_ / width_);
      column = columns_ / width_ * width_;
    }
  }
  for (; column < columns_; column += width_) {
    T* const to = panels + column / width_ * panel_step() + first_row * width_;
    const std::int64_t columns = std::min(width_, columns_ - column);
    if (columns < width_) std::memset(to, 0, packed_depth(rows, in_pairs) * width_ * sizeof(T));
    copy_operand({to, dtype_of<T>(), width_}, from.at(0, column), rows, columns, in_pairs);
  }
}

template void multiply(const Product<float>&);
template void multiply(const Product<double>&);
template std::int64_t vector_width<float>();
template std::int64_t vector_width<double>();
template std::int64_t panel_width<float>();
template std::int64_t panel_width<double>();
template class Panels<float>;
template class Panels<double>;

}  // namespace reel::kernels::cpu
#endif
