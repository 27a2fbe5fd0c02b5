#pragma once

#include "cpu/simd/micro_kernel.hpp"

namespace reel::kernels::cpu {

/// A B that is read in place down its columns, as a layer's weights lie: element k of run r in column j is
/// `b[j * step + runs[r] + k]`.
struct DenseColumns {
  std::int64_t step = 0;
  Offsets runs = {};
};

/// Packing such a B transposes it, which a few rows do not repay. Each dot product ends with a sum across a
/// vector, which a short one does not. On AVX2 the two ways tie near 16 rows at a depth of 784, and near 3
/// at 64.
constexpr bool suits_dots(std::int64_t rows, std::int64_t depth, std::int64_t runs = 1) {
  return rows <= 16 && depth >= 64 && depth * runs >= 24 * rows;
}

/// The product, as dot products of A's rows, whose `a_step` is 1, with B's columns. It takes no pairs, and
/// does not add to C. For float and double.
template <class T>
void multiply_by_dots(const Product<T>& product, const DenseColumns& columns);

}  // namespace reel::kernels::cpu
