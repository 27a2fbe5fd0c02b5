#include "cpu/block_product.hpp"

#include <array>

#include "cpu/simd/dot_products.hpp"
#include "cpu/simd/formula_loops.hpp"
#include "cpu/simd/packing.hpp"
#include "cpu/threads.hpp"

namespace reel::kernels::cpu {
namespace {

// Scratch holds the block of B, then the sums of a block of C that is not stored as they are, then a band of
// A. Each has room for its padding.
constexpr std::size_t sums_place =
    most_block_bytes + most_block_columns * sizeof(double);  // Panels' spare row
constexpr std::size_t band_place = scratch_bytes / 4 * 3;
static_assert(most_block_rows * most_deep_columns * sizeof(float) <= band_place - sums_place);
static_assert(2 * band_rows * most_depth_bytes <= scratch_bytes - band_place);

template <class T>
void read_a_from(Product<T>& product, const Block& a) {
  product.a = static_cast<const T*>(a.data);
  product.a_rows = {.stride = a.row_stride};
  product.a_step = a.column_stride;
}

/// Copies the product's rows of A to scratch, and points the product there. `places` must outlive its use.
template <class T>
void copy_a(Product<T>& product, const Block& a, std::int64_t depth, std::span<std::int64_t> places) {
  void* const room = scratch() + band_place;
  if (a.dtype == float32 && a.row_stride == 1 && std::is_same_v<T, float>) {
    pack_strips(static_cast<float*>(room), a.transposed(), product.depth, product.rows);
    for (std::int64_t row = 0; row < product.rows; ++row)
      places[row] = row / tile_rows * strip_step(product.depth) + row % tile_rows;
    read_a_from(product, {room, float32, 0, tile_rows});
    product.a_rows.table = places.data();
    return;
  }
  const Block band = a.column_stride == 1 ? Block{room, dtype_of<T>(), product.depth}
                                          : Block{room, dtype_of<T>(), 1, band_rows};
  copy_operand(band.transposed(), a.transposed(), depth, product.rows, product.in_pairs);
  read_a_from(product, band);
}

}  // namespace

template <class T>
void BlockProduct<T>::run() const {
  const bool are_plain = a.dtype == dtype_of<T>() && b.dtype == a.dtype && c.dtype == a.dtype;
  if (are_plain && a.column_stride == 1 && b.row_stride == 1 && has_few_rows) return run_by_dots();
  for (std::int64_t k = 0; k == 0 || k < depth; k += depth_step) {
    const bool last = k + depth_step >= depth;
    const std::int64_t part_depth = std::min(depth_step, depth - k);
    Product<T> product{.columns = columns,
                       .depth = packed_depth(part_depth, in_pairs),
                       .add_to_c = k > 0,
                       .bias = last ? bias : nullptr,
                       .relu = last && activation == Activation::relu,
                       .in_pairs = in_pairs};
    provide_b(product, b.at(k, 0), part_depth);
    multiply_by_a(product, a.at(0, k), part_depth, last);
  }
}

template <class T>
void BlockProduct<T>::run_by_dots() const {
  multiply_by_dots<T>({.rows = rows,
                       .columns = columns,
                       .depth = depth,
                       .a = static_cast<const T*>(a.data),
                       .a_rows = {.stride = a.row_stride},
                       .b = static_cast<const T*>(b.data),
                       .c = static_cast<T*>(c.data),
                       .c_rows = {.stride = c.row_stride},
                       .bias = bias,
                       .relu = activation == Activation::relu},
                      {.step = b.column_stride});
  if (activation == Activation::tanh) apply_tanh(c, rows);
}

template <class T>
void BlockProduct<T>::provide_b(Product<T>& product, const Block& part, std::int64_t part_depth) const {
  // Read in place, B costs a tenth more, which some 150 rows take to repay packing. But rows of B that are
  // far apart crowd into a few sets of the cache.
  const bool readable =
      part.dtype == dtype_of<T>() && part.column_stride == 1 && columns % vector_width<T>() == 0;
  const std::int64_t row_bytes = part.row_stride * std::int64_t{sizeof(T)};
  const bool compact = row_bytes <= 1024 || product.depth * row_bytes <= 32768;
  if (readable && rows_for_b <= (compact ? 24 : 2) * tile_rows) {
    product.b = static_cast<const T*>(part.data);
    product.b_step = part.row_stride;
    product.b_panel_step = panel_width<T>();
    return;
  }
  const Panels<T> panels(product.depth, columns);
  T* const packed = reinterpret_cast<T*>(scratch());
  if (!has_b) panels.pack(packed, 0, part, part_depth, in_pairs);
  panels.select(product, packed);
}

/// Where A has to be copied, or C narrowed, it goes band by band.
template <class T>
void BlockProduct<T>::multiply_by_a(Product<T>& product, Block part, std::int64_t part_depth,
                                    bool last) const {
  if (in_pairs && has_pairs_in_rows(part, part_depth)) part = pairs_in_rows(part);
  // Down the columns of a wide transposed A, all the elements would fall into a few sets of the cache.
  const bool far_steps =
      part.column_stride * std::int64_t{sizeof(T)} >= 512 && columns > 2 * panel_width<T>();
  const bool copies = part.dtype != dtype_of<T>() || far_steps;
  const bool narrows = c.dtype != dtype_of<T>();
  const Block all_sums = narrows ? Block{scratch() + sums_place, dtype_of<T>(), columns} : c;
  const bool sums_are_brief = narrows && last && !product.add_to_c;

  std::array<std::int64_t, band_rows> places;
  const std::int64_t rows_at_once = copies || narrows ? band_rows : rows;
  for (std::int64_t row = 0; row < rows; row += rows_at_once) {
    product.rows = std::min(rows_at_once, rows - row);
    copies ? copy_a(product, part.at(row, 0), part_depth, places) : read_a_from(product, part.at(row, 0));
    const Block sums = all_sums.at(sums_are_brief ? 0 : row, 0);
    product.c = static_cast<T*>(sums.data);
    product.c_rows = {.stride = sums.row_stride};
    multiply(product);
    if (last && activation == Activation::tanh) apply_tanh(sums, product.rows);
    if (last && narrows) copy_block(c.at(row, 0), sums, product.rows, columns);
  }
}

template <class T>
void BlockProduct<T>::apply_tanh(const Block& sums, std::int64_t count) const {
  const std::int64_t joined = sums.row_stride == columns ? count : 1;
  for (std::int64_t row = 0; row < count; row += joined) {
    T* const values = static_cast<T*>(sums.at(row, 0).data);
    apply_formula<T>(Formula::tanh,
                     {.out = values, .inputs = {values}, .input_count = 1, .length = joined * columns});
  }
}

template struct BlockProduct<float>;
template struct BlockProduct<double>;

}  // namespace reel::kernels::cpu
