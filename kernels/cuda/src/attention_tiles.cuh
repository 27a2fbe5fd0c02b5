#pragma once

#include "attention_values.cuh"
#include "rows.cuh"

// Attention never holds more of its scores than one square tile. A block's threads form a 16 x 16 square, and
// each keeps a patch of the tile in registers: every 16th row and column. The operands of a product pass
// through shared memory a tile at a time, so they may have any width.

namespace reel::kernels::cuda {

inline constexpr int thread_side = 16;
inline constexpr unsigned tile_threads = thread_side * thread_side;
/// Two tiles must fit in the 48 KiB of shared memory that every card gives.
template <class T>
inline constexpr int patch_side = sizeof(T) == 4 ? 4 : 2;
template <class T>
inline constexpr int tile_side = patch_side<T> * thread_side;

/// Some rows and columns of one head's matrix in an array [batch, heads, rows, columns]: as many as there
/// are from the corner on, and at most a tile's.
template <class T>
struct Tile {
  /// The heads of the batch are counted through.
  __device__ Tile(const Strided<4>& array, std::int64_t head, std::int64_t row, std::int64_t column)
      : values(array),
        corner(array.at(head / array.sizes[1], head % array.sizes[1], row, column)),
        row_stride(array.strides[2]),
        column_stride(array.strides[3]),
        rows(span(array.sizes[2] - row)),
        columns(span(array.sizes[3] - column)) {}

  __device__ static int span(std::int64_t left) {
    return left < 0 ? 0 : left < tile_side<T> ? static_cast<int>(left) : tile_side<T>;
  }
  __device__ bool has(int row, int column) const { return row < rows && column < columns; }
  __device__ std::int64_t at(int row, int column) const {
    return corner + row * row_stride + column * column_stride;
  }

  Values values;
  std::int64_t corner, row_stride, column_stride;
  int rows, columns;
};

/// A thread's share of a tile.
template <class T>
struct Patch {
  static constexpr int side = patch_side<T>;

  /// The tile's row of the patch's row i, and its column of column j.
  __device__ static int row(int i) { return static_cast<int>(threadIdx.x) / thread_side + i * thread_side; }
  __device__ static int column(int j) {
    return static_cast<int>(threadIdx.x) % thread_side + j * thread_side;
  }

  template <class Body>
  __device__ static void for_each(const Body& body) {
    for_each_row([&](int i) { for_each_row([&](int j) { body(i, j); }); });
  }
  /// Unrolled, since registers have no addresses.
  template <class Body>
  __device__ static void for_each_row(const Body& body) {
    REEL_UNROLL
    for (int i = 0; i < side; ++i) body(i);
  }

  __device__ void store(const Tile<T>& tile) const {
    for_each([&](int i, int j) {
      if (tile.has(row(i), column(j))) tile.values.store_float(tile.at(row(i), column(j)), at[i][j]);
    });
  }

  T at[side][side] = {};
};

/// Combines one value from each of the threads that share a patch's rows.
template <class T, class Combine>
__device__ T across_tile(T value, Combine combine) {
  for (int distance = thread_side / 2; distance > 0; distance /= 2)
    value = combine(value, __shfl_xor_sync(whole_warp, value, distance));
  return value;
}

/// The block's shared memory, and the two products that go through it. Every thread must call them.
template <class T>
class TileProducts {
 public:
  /// left right^T, for a tile's worth of rows from each.
  __device__ Patch<T> of_rows(const Strided<4>& left, std::int64_t left_row, const Strided<4>& right,
                              std::int64_t right_row, std::int64_t head) {
    Patch<T> sums;
    for (std::int64_t column = 0; column < left.sizes[3]; column += tile_side<T>) {
      const Tile<T> tile(left, head, left_row, column);
      __syncthreads();  // the last product has been read
      load(a_, tile);
      load(b_, Tile<T>(right, head, right_row, column));
      __syncthreads();
      for (int k = 0; k < tile.columns; ++k) {
        P::for_each([&](int i, int j) { sums.at[i][j] += a_[P::row(i)][k] * b_[P::column(j)][k]; });
      }
    }
    return sums;
  }

  /// sums += weights right
  __device__ void add(Patch<T>& sums, const Patch<T>& weights, const Tile<T>& right) {
    if (right.columns == 0) return;
    __syncthreads();
    P::for_each([&](int i, int j) { a_[P::row(i)][P::column(j)] = weights.at[i][j]; });
    load(b_, right);
    __syncthreads();
    for (int k = 0; k < right.rows; ++k) {
      P::for_each([&](int i, int j) { sums.at[i][j] += a_[P::row(i)][k] * b_[k][P::column(j)]; });
    }
  }

 private:
  using P = Patch<T>;
  /// With the extra column, the elements of a column lie in different banks.
  using Shared = T[tile_side<T>][tile_side<T> + 1];

  __device__ static void load(Shared& to, const Tile<T>& from) {
    const int column = static_cast<int>(threadIdx.x) % tile_side<T>;
    constexpr int rows_at_once = static_cast<int>(tile_threads) / tile_side<T>;
    for (int row = static_cast<int>(threadIdx.x) / tile_side<T>; row < tile_side<T>; row += rows_at_once)
      to[row][column] = from.has(row, column) ? from.values.template load_float<T>(from.at(row, column)) : 0;
  }

  Shared a_, b_;
};

/// A block's piece of work is one tile of one head's result. A result that is wider than a tile has its
/// scores worked out once for each.
template <class T>
struct TilePieces {
  struct Piece {
    std::int64_t head, row, column;
  };

  TilePieces(std::int64_t heads, std::int64_t rows, std::int64_t columns)
      : down(ceil_div(rows, tile_side<T>)),
        across(ceil_div(columns, tile_side<T>)),
        count(heads * down * across) {}

  Grid grid() const { return {blocks_for(count), dim3(tile_threads)}; }
  __device__ Piece operator[](std::int64_t number) const {
    return {number / across / down, number / across % down * tile_side<T>, number % across * tile_side<T>};
  }

  std::int64_t down, across, count;
};

}  // namespace reel::kernels::cuda
