#pragma once

#include <cstdint>

#include "cpu/simd/pairs.hpp"

namespace reel::kernels::cpu {

/// Where each of several rows begins: in a table, or else at equal steps.
struct Offsets {
  const std::int64_t* table = nullptr;
  std::int64_t stride = 0;

  std::int64_t operator[](std::int64_t i) const { return table ? table[i] : i * stride; }
};

/// C = A B on one thread: the inner part of every matrix product and convolution.
///
/// A needs no packing. Its inner dimension is `run_count` runs of `depth` elements, and element k of run r in
/// row i is `a[a_rows[i] + runs[r] + k * a_step]`. That fits a matrix, transposed or not, and also an image
/// seen through a sliding window, where a row is a pixel and a run is a row of the window.
///
/// B is cut into panels of `panel_width<T>()` columns, which are read in whole vectors.
template <class T>
struct Product {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::int64_t run_count = 1;
  std::int64_t depth = 0;

  const T* a = nullptr;
  Offsets a_rows = {};
  Offsets runs = {};
  std::int64_t a_step = 1;

  const T* b = nullptr;
  std::int64_t b_step = 0;        ///< from a row of a panel to the next
  std::int64_t b_panel_step = 0;  ///< from a panel to the next

  T* c = nullptr;
  Offsets c_rows = {};

  // In this order, while the sums are still in registers:
  bool add_to_c = false;
  const T* bias = nullptr;
  bool relu = false;

  /// The floats of A and B are pairs of bfloat16; see Note [Pairs].
  bool in_pairs = false;
};

/// The rows of C that the micro-kernel holds in registers at once.
inline constexpr std::int64_t tile_rows = 6;
/// No target's panels are wider.
inline constexpr std::int64_t widest_panel = 64;

// For float and double.
template <class T>
void multiply(const Product<T>& product);
template <class T>
std::int64_t vector_width();
template <class T>
std::int64_t panel_width();

/// The layout of a B that has been copied into panels, each of whose rows follow one another.
template <class T>
class Panels {
 public:
  Panels(std::int64_t depth, std::int64_t columns);

  std::int64_t width() const { return width_; }
  /// A row to spare keeps the panels from starting in the same set of the cache.
  std::int64_t panel_step() const { return (depth_ + 1) * width_; }
  /// In elements.
  std::int64_t size() const { return count_ * panel_step(); }
  /// Copies `rows` rows of B to their places in `panels`, from `first_row` on. In pairs, they fill half as
  /// many.
  void pack(T* panels, std::int64_t first_row, const Block& from, std::int64_t rows,
            bool in_pairs = false) const;
  /// Points `product` at the part from this row and column on; the column is the first of a panel.
  void select(Product<T>& product, const T* panels, std::int64_t row = 0, std::int64_t column = 0) const {
    product.b = panels + column / width_ * panel_step() + row * width_;
    product.b_step = width_;
    product.b_panel_step = panel_step();
  }

 private:
  std::int64_t depth_;
  std::int64_t columns_;
  std::int64_t width_;
  std::int64_t count_;
};

}  // namespace reel::kernels::cpu
