#pragma once

#include "cpu/simd/micro_kernel.hpp"
#include "reel/kernels/arguments.hpp"

// One thread's part of a matrix product: brings the operands into a form that the micro-kernel can read, in
// the thread's scratch, and runs it.

namespace reel::kernels::cpu {

// A packed block of B is at most 256 KB, half of the smallest second-level cache that matters.
inline constexpr std::int64_t most_block_bytes = std::int64_t{256} << 10U;
// Six rows of A of this length stay in the first-level cache beside a stream of B.
inline constexpr std::int64_t most_depth_bytes = 2048;
// Of a shallow block. The rows of C that six rows of A give are then 12 KB.
inline constexpr std::int64_t most_block_columns = 512;
// Packing B costs about as much as multiplying ten rows by it, which is 2% of these.
inline constexpr std::int64_t most_block_rows = 86 * tile_rows;
// Of a block that is deeper than one step, and so may have to keep all its sums in scratch.
inline constexpr std::int64_t most_deep_columns = most_block_bytes / most_depth_bytes;
// The rows of A that are copied at once: whole tiles, and whole cache lines of a transposed A.
inline constexpr std::int64_t band_rows = 8 * tile_rows;

/// c = activation(a b + bias), computed in T.
template <class T>
struct BlockProduct {
  Block a, b, c;
  std::int64_t rows, columns, depth;
  const T* bias;
  Activation activation;
  std::int64_t depth_step;  ///< how much of the depth is taken at once
  std::int64_t rows_for_b;  ///< how many rows are likely to meet this block of B on this thread
  bool in_pairs;
  bool has_few_rows;  ///< of the whole product, as `suits_dots` counts them
  bool has_b;         ///< the thread's last product had the same block of B, of one step

  void run() const;

 private:
  void run_by_dots() const;
  void provide_b(Product<T>& product, const Block& part, std::int64_t part_depth) const;
  void multiply_by_a(Product<T>& product, Block part, std::int64_t part_depth, bool last) const;
  void apply_tanh(const Block& sums, std::int64_t count) const;
};

}  // namespace reel::kernels::cpu
