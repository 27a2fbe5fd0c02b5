#pragma once

#include <cstring>

#include "collectives.cuh"
#include "walk.cuh"
#include "warp_instructions.cuh"

// Products of 16-bit matrices on the tensor cores. Each of a block's four warps keeps 16 rows of one operand
// in its registers, and the rows of the other go by in shared memory. `width` is a multiple of 16, up to
// which the rows are filled with zeros.

namespace reel::kernels::cuda {

inline constexpr int warp_rows = 16;
inline constexpr int block_rows = 64;
inline constexpr int warp_tile_threads = block_rows / warp_rows * warp_size;

__device__ inline int own_lane() { return static_cast<int>(threadIdx.x) % warp_size; }

/// Rounds two numbers into the word that holds them side by side.
template <class Half>
__device__ std::uint32_t to_pair(float left, float right) {
  std::uint32_t word = 0;
  if constexpr (std::is_same_v<Half, __half>) {
    const __half2_raw pair = __floats2half2_rn(left, right);
    memcpy(&word, &pair, sizeof word);
  } else {
    const __nv_bfloat162_raw pair = __floats2bfloat162_rn(left, right);
    memcpy(&word, &pair, sizeof word);
  }
  return word;
}

/// Combines one value from each of the four lanes that share a row.
template <class Combine>
__device__ float across_row(float value, Combine combine) {
  value = combine(value, __shfl_xor_sync(whole_warp, value, 1));
  return combine(value, __shfl_xor_sync(whole_warp, value, 2));
}

/// A matrix whose rows are made of aligned packs of eight.
template <class Half>
struct HalfMatrix {
  __device__ bool has(int row, int column) const { return row < rows && column < columns; }
  template <class Word>
  __device__ Word& word(int row, int column) const {
    return *reinterpret_cast<Word*>(first + row * row_stride + column);
  }

  Half* first;
  std::int64_t row_stride;
  int rows, columns;
};

/// A block's worth of a matrix's rows, in shared memory.
template <class Half, int width>
struct SharedRows {
  /// Every thread must call it.
  __device__ void load(const HalfMatrix<Half>& matrix, int first_row) {
    constexpr int packs = width / 8;
    const int column = static_cast<int>(threadIdx.x) % packs;
    REEL_UNROLL
    for (int top = 0; top < block_rows; top += warp_tile_threads / packs) {
      const int row = top + static_cast<int>(threadIdx.x) / packs;
      uint4 pack = {};
      if (matrix.has(first_row + row, 8 * column))
        pack = matrix.template word<uint4>(first_row + row, 8 * column);
      at[row][column] = pack;
    }
  }

  /// With the extra pack, the eight rows of a square lie in different banks.
  uint4 at[block_rows][width / 8 + 1];
};

/// A warp's 16 rows of sums. A lane has two rows, `upper` and the one 8 below, and two columns in every 8.
template <int columns>
struct WarpSums {
  /// Calls `body(sum, lower, column)`, where `lower` is 1 in the lane's second row.
  template <class Body>
  __device__ void for_each(const Body& body) {
    REEL_UNROLL
    for (int square = 0; square < columns / 8; ++square) {
      REEL_UNROLL
      for (int i = 0; i < 4; ++i) body(at[square][i], i / 2, 8 * square + own_lane() % 4 * 2 + i % 2);
    }
  }

  /// Adds `weights`, rounded to 16 bits, times as many of the rows as they have columns, from `first_row` on.
  template <class Half, int count>
  __device__ void add_product(const WarpSums<count>& weights, const SharedRows<Half, columns>& rows,
                              int first_row) {
    REEL_UNROLL
    for (int k = 0; k < count / 16; ++k) {
      const auto& left = weights.at[2 * k];
      const auto& right = weights.at[2 * k + 1];
      const std::uint32_t a[] = {to_pair<Half>(left[0], left[1]), to_pair<Half>(left[2], left[3]),
                                 to_pair<Half>(right[0], right[1]), to_pair<Half>(right[2], right[3])};
      REEL_UNROLL
      for (int square = 0; square < columns / 8; square += 2) {
        std::uint32_t b[4];
        load_squares<true>(b, &rows.at[first_row + 16 * k + own_lane() % 16][square + own_lane() / 16]);
        multiply_squares<Half>(at[square], a, b[0], b[1]);
        multiply_squares<Half>(at[square + 1], a, b[2], b[3]);
      }
    }
  }

  template <class Half>
  __device__ void store(const HalfMatrix<Half>& matrix, int upper_row) const {
    REEL_UNROLL
    for (int i = 0; i < columns / 4; ++i) {
      const int row = upper_row + i % 2 * 8;
      const int column = i / 2 * 8 + own_lane() % 4 * 2;
      const float* const pair = &at[i / 2][i % 2 * 2];
      if (matrix.has(row, column))
        matrix.template word<std::uint32_t>(row, column) = to_pair<Half>(pair[0], pair[1]);
    }
  }

  float at[columns / 8][4] = {};
};

/// A warp's 16 rows of a matrix, in its registers.
template <class Half, int width>
class OwnRows {
 public:
  __device__ OwnRows(const HalfMatrix<Half>& matrix, int upper_row) {
    REEL_UNROLL
    for (int i = 0; i < width / 4; ++i) {
      const int row = upper_row + i % 2 * 8;
      const int column = i / 2 * 8 + own_lane() % 4 * 2;
      pairs_[i / 4][i % 4] = matrix.has(row, column) ? matrix.template word<std::uint32_t>(row, column) : 0;
    }
  }

  /// The dot products with `count` of the rows, from `first_row` on.
  template <int count>
  __device__ WarpSums<count> dots_with(const SharedRows<Half, width>& rows, int first_row) const {
    WarpSums<count> sums;
    const int row = first_row + own_lane() % 8 + own_lane() / 16 * 8;
    REEL_UNROLL
    for (int k = 0; k < width / 16; ++k) {
      REEL_UNROLL
      for (int square = 0; square < count / 8; square += 2) {
        std::uint32_t b[4];
        load_squares<false>(b, &rows.at[row + 8 * square][2 * k + own_lane() / 8 % 2]);
        multiply_squares<Half>(sums.at[square], pairs_[k], b[0], b[1]);
        multiply_squares<Half>(sums.at[square + 1], pairs_[k], b[2], b[3]);
      }
    }
    return sums;
  }

  /// The dot product of the lane's upper or lower row with the same row of `other`.
  __device__ float dot_with(const OwnRows& other, int lower) const {
    float sum = 0;
    REEL_UNROLL
    for (int i = lower; i < width / 4; i += 2) {
      Half own[2];
      Half theirs[2];
      memcpy(static_cast<void*>(own), &pairs_[i / 4][i % 4], sizeof own);
      memcpy(static_cast<void*>(theirs), &other.pairs_[i / 4][i % 4], sizeof theirs);
      sum += float(own[0]) * float(theirs[0]) + float(own[1]) * float(theirs[1]);
    }
    return across_row(sum, Plus());
  }

 private:
  std::uint32_t pairs_[width / 16][4];
};

}  // namespace reel::kernels::cuda
