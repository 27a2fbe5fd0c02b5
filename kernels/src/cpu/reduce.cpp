// Reductions. Any set of dimensions comes down to stages of the form [outer, length, inner] -> [outer,
// inner]. A long stage is cut into blocks whose results are reduced again, which shares it among threads and
// keeps the rounding error of a sum near that of one block.

#include <limits>

#include "cpu/cpu_backend.hpp"
#include "cpu/simd/copy_block.hpp"
#include "cpu/threads.hpp"
#include "reel/core/dispatch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/reduce.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace reel::kernels::cpu::HWY_NAMESPACE {

template <Reduction reduction, class T>
constexpr T identity() {
  using Limits = std::numeric_limits<T>;
  if (reduction == Reduction::max) return Limits::has_infinity ? -Limits::infinity() : Limits::lowest();
  if (reduction == Reduction::min) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return reduction == Reduction::prod ? 1 : 0;
}

template <Reduction reduction, class T>
HWY_INLINE Lanes<T> combine(Lanes<T> a, Lanes<T> b) {
  if constexpr (reduction == Reduction::max) return maximum(a, b);
  if constexpr (reduction == Reduction::min) return minimum(a, b);
  return reduction == Reduction::prod ? a * b : a + b;
}

template <Reduction reduction, class T>
T reduce_run(const T* in, std::int64_t length) {
  using V = Lanes<T>;
  const V neutral = identity<reduction, T>();
  V totals[4] = {neutral, neutral, neutral, neutral};  // four chains hide the latency of one
  std::int64_t i = 0;
  for (; i + 4 * V::count <= length; i += 4 * V::count) {
#pragma GCC unroll 4
    for (int j = 0; j < 4; ++j) totals[j] = combine<reduction>(totals[j], V::load(in + i + j * V::count));
  }
  V total =
      combine<reduction>(combine<reduction>(totals[0], totals[1]), combine<reduction>(totals[2], totals[3]));
  for (; i < length; i += V::count) {
    total = combine<reduction>(total, select(V::first(length - i), V::load(in + i, length - i), neutral));
  }
  if constexpr (reduction == Reduction::sum) return sum_of_lanes(total);
  T lanes[V::count];
  total.store(lanes);
  for (int lane = 1; lane < V::count; ++lane) total = combine<reduction>(total, V(lanes[lane]));
  return hn::GetLane(total.raw);
}

/// Down the rows, four at a time, so that `out` is read and written once for every four.
template <Reduction reduction, class T>
void reduce_rows(T* out, const T* in, std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  using V = Lanes<T>;
  for (std::int64_t row = 0; row < rows; row += 4, in += 4 * stride) {
    for (std::int64_t i = 0; i < columns; i += V::count) {
      const std::int64_t valid = columns - i;
      V total = V::load(in + i, valid);
      if (row + 4 <= rows) {
        total = combine<reduction>(
            combine<reduction>(total, V::load(in + stride + i, valid)),
            combine<reduction>(V::load(in + 2 * stride + i, valid), V::load(in + 3 * stride + i, valid)));
      } else {
        for (std::int64_t j = 1; row + j < rows; ++j)
          total = combine<reduction>(total, V::load(in + j * stride + i, valid));
      }
      (row == 0 ? total : combine<reduction>(V::load(out + i, valid), total)).store(out + i, valid);
    }
  }
}

template <Reduction reduction, class T>
void reduce_block_by(T* out, const T* in, std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  if (stride == 1) {
    *out = reduce_run<reduction>(in, rows);
  } else {
    reduce_rows<reduction>(out, in, rows, columns, stride);
  }
}

/// Reduces the rows, `stride` apart, of a block to one row.
template <class T>
void reduce_block(Reduction reduction, T* out, const T* in, std::int64_t rows, std::int64_t columns,
                  std::int64_t stride) {
  switch (reduction) {
    case Reduction::max: return reduce_block_by<Reduction::max>(out, in, rows, columns, stride);
    case Reduction::min: return reduce_block_by<Reduction::min>(out, in, rows, columns, stride);
    case Reduction::prod: return reduce_block_by<Reduction::prod>(out, in, rows, columns, stride);
    default: return reduce_block_by<Reduction::sum>(out, in, rows, columns, stride);
  }
}

}  // namespace reel::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace reel::kernels::cpu {
namespace {

// Either way no accumulator takes more than 128 additions in a row.
constexpr std::int64_t run_length = 4096;
constexpr std::int64_t block_rows = 64;
constexpr std::int64_t block_columns = 1024;
static_assert(block_rows * block_columns * sizeof(double) <= scratch_bytes);

/// One stage, from contiguous `in` of any dtype: shrinks `dim` by the length of a block. The results go to
/// the memory of `last`, if that is given and has just their number.
template <class T>
Array reduce_blocks(Reduction reduction, const Array& in, int dim, const Array* last) {
  const AroundDim around(in.shape(), dim);
  const std::int64_t rows = std::min(around.length, around.inner == 1 ? run_length : block_rows);
  const std::int64_t columns = std::min(around.inner, block_columns);
  const std::int64_t down = ceil_div(around.length, rows);
  const std::int64_t across = ceil_div(around.inner, columns);
  Shape shape = in.shape();
  shape[dim] = down;
  Array out = last && last->numel() == shape.numel()
                  ? last->as_strided(shape, dense_strides(shape), last->offset())
                  : Array::empty(shape, dtype_of<T>());

  const auto reduce_block = REEL_SIMD(reduce_block<T>);
  const Block whole{in.data(), in.dtype(), around.inner};
  T* const results = out.data<T>();
  const auto run = [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      const std::int64_t result_row = index / across;
      const std::int64_t row = result_row % down * rows;
      const std::int64_t column = index % across * columns;
      const std::int64_t height = std::min(rows, around.length - row);
      const std::int64_t width = std::min(columns, around.inner - column);
      Block block = whole.at(result_row / down * around.length + row, column);
      if (block.dtype != dtype_of<T>()) {
        const Block widened{scratch(), dtype_of<T>(), width};
        copy_block(widened, block, height, width);
        block = widened;
      }
      reduce_block(reduction, results + result_row * around.inner + column, static_cast<const T*>(block.data),
                   height, width, block.row_stride);
    }
  };
  // A sum reads each element once and writes next to nothing, so its pieces are larger than other loops'.
  parallel_for(around.outer * down * across, 4 * items_per_piece(rows * columns), Subnormals::keep, run);
  return out;
}

}  // namespace

void CpuBackend::reduce(Reduction reduction, const Array& out, const Array& in) const {
  if (out.numel() == 0) return;
  if (in.numel() == 0) return fill(out, reduction == Reduction::mean ? NAN : reduction == Reduction::prod);

  // In the order of memory, with neighbours merged, kept and reduced dimensions alternate.
  const Array dense = in.is_dense() ? in : copy_of(in, in.dtype());
  const Dims order = memory_order(dense.shape(), dense.strides());
  Shape merged;
  Dims is_reduced;
  for (const std::int64_t dim : order) {
    if (in.shape()[dim] == 1) continue;
    const bool reduced = out.shape()[dim] == 1;
    if (merged.empty() || is_reduced.back() != reduced) {
      merged.push_back(1);
      is_reduced.push_back(reduced);
    }
    merged[merged.size() - 1] *= in.shape()[dim];
  }

  Array partial = dense.as_strided(merged, dense_strides(merged), dense.offset());
  const Strides strides = dense_strides(out.shape(), order);
  const bool is_in_order = out.has_layout_of(out.as_strided(out.shape(), strides, 0));
  dispatch_compute(out.dtype(), [&]<class T>(T) {
    const bool is_direct = is_in_order && out.dtype() == dtype_of<T>() && out.storage() != in.storage();
    for (int dim = merged.size() - 1; dim >= 0; --dim) {
      while (is_reduced[dim] && partial.size(dim) > 1)
        partial = reduce_blocks<T>(reduction, partial, dim, is_direct ? &out : nullptr);
    }
  });

  const Array result = partial.as_strided(out.shape(), strides, partial.offset());
  if (reduction != Reduction::mean) {
    if (result.data() != out.data() || !is_in_order) copy(out, result);
    return;
  }
  const Array count = Array::empty({}, int64);
  fill(count, in.numel() / out.numel());
  const Array* const inputs[] = {&result, &count};
  map(Formula::div, out.dtype(), out, inputs);
}

}  // namespace reel::kernels::cpu
#endif
