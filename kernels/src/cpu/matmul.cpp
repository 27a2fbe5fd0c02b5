// The matrix product: cuts it into blocks, and shares them out.

#include "cpu/block_product.hpp"
#include "cpu/cpu_backend.hpp"
#include "cpu/simd/dot_products.hpp"
#include "cpu/threads.hpp"
#include "reel/core/dispatch.hpp"
#include "reel/kernels/runtime.hpp"

namespace reel::kernels::cpu {
namespace {

// Some five microseconds of work, below which another thread does not pay.
constexpr std::int64_t least_piece_multiplies = 200'000;

/// The size of equal parts, each a multiple of `unit` and about `most` at the most.
std::int64_t even_part(std::int64_t total, std::int64_t most, std::int64_t unit) {
  return round_up(ceil_div(total, ceil_div(total, most)), unit);
}

/// How `batches` products [m, k] [k, n] are cut. A block of C meets one packed block of B, and is cut again
/// into pieces of rows, so that a thread that has finished can take over part of another's block.
///
/// Only the step along the depth affects the order of a sum. So the rest may follow the number of threads.
template <class T>
class Blocking {
 public:
  struct Piece {
    std::int64_t batch, row, rows, column, columns;
  };

  Blocking(std::int64_t batches, std::int64_t m, std::int64_t n, std::int64_t k, bool in_pairs)
      : batches_(batches), m_(m), n_(n), k_(k), rows_(even_part(m, most_block_rows, tile_rows)) {
    const std::int64_t panel = panel_width<T>();
    const std::int64_t bytes = in_pairs ? 2 : sizeof(T);
    depth_step_ = even_part(std::max<std::int64_t>(k, 1), most_depth_bytes / bytes, 8);
    const std::int64_t fitting = most_block_bytes / bytes / depth_step_ / panel * panel;
    columns_ = even_part(n, is_deep() ? most_deep_columns : std::min(most_block_columns, fitting), panel);
    // The next kernel will most likely share C out by rows, and each thread should find its own in its cache.
    const std::int64_t threads = get_num_threads();
    if (batches == 1 && rows_ * threads > m && m >= 2 * band_rows * threads &&
        multiplies(m) >= threads * least_piece_multiplies)
      rows_ = even_part(m, ceil_div(m, threads), 2);
    // Halving the rows packs B twice, and halving the columns reads A twice.
    while (blocks() < threads && multiplies(rows_) >= 2 * least_piece_multiplies) {
      if (columns_ > panel && (columns_ > rows_ || rows_ < 4 * tile_rows)) {
        columns_ = even_part(n, columns_ / 2, panel);
      } else if (rows_ >= 4 * tile_rows) {
        rows_ = even_part(m, rows_ / 2, 2);
      } else {
        break;
      }
    }
    const std::int64_t fewest = std::max(band_rows, ceil_div(least_piece_multiplies, multiplies(1)));
    piece_rows_ = is_deep() ? rows_ : even_part(rows_, fewest, tile_rows);
    down_ = ceil_div(m_, rows_);
    across_ = ceil_div(n_, columns_);
    pieces_of_block_ = ceil_div(rows_, piece_rows_);
  }

  /// Whether the depth takes several steps, each with a block of B of its own.
  bool is_deep() const { return k_ > depth_step_; }
  std::int64_t depth_step() const { return depth_step_; }
  std::int64_t rows() const { return rows_; }
  std::int64_t count() const { return batches_ * down_ * across_ * pieces_of_block_; }
  std::int64_t grain() const {
    return pieces_of_block_ > 1 ? 1 : ceil_div(least_piece_multiplies, multiplies(rows_));
  }

  /// A piece past the last row has no rows.
  Piece operator[](std::int64_t index) const {
    const std::int64_t block = index / pieces_of_block_;
    const std::int64_t top = block / across_ % down_ * rows_;
    const std::int64_t row = top + index % pieces_of_block_ * piece_rows_;
    const std::int64_t column = block % across_ * columns_;
    return {block / across_ / down_, row, std::min({row + piece_rows_, top + rows_, m_}) - row, column,
            std::min(columns_, n_ - column)};
  }

 private:
  std::int64_t blocks() const { return batches_ * ceil_div(m_, rows_) * ceil_div(n_, columns_); }
  /// A row of C that is narrower than 16 counts as that wide.
  std::int64_t multiplies(std::int64_t rows) const {
    return rows * std::min(columns_, round_up(n_, 16)) * (k_ + 1);
  }

  std::int64_t batches_, m_, n_, k_;
  std::int64_t rows_, columns_, depth_step_, piece_rows_;
  std::int64_t down_, across_, pieces_of_block_;
};

/// Matrix number `batch` of a stack.
Block matrix_of(const Array& stack, std::int64_t batch) {
  const int rank = stack.rank();
  std::int64_t offset = 0;
  for (int dim = rank - 3; dim >= 0; --dim) {
    offset += batch % stack.size(dim) * stack.stride(dim);
    batch /= stack.size(dim);
  }
  const std::int64_t column_stride = stack.size(rank - 1) == 1 ? 1 : stack.stride(rank - 1);
  return {stack.data<std::byte>() + offset * element_size(stack.dtype()), stack.dtype(),
          stack.stride(rank - 2), column_stride};
}

template <class T>
void multiply_floats(const Array& out, const Array& a, const Array& b, const T* bias, Activation activation) {
  const std::int64_t m = out.size(out.rank() - 2);
  const std::int64_t n = out.shape().back();
  const std::int64_t k = a.shape().back();
  const bool in_pairs = multiplies_in_pairs(a.dtype()) && b.dtype() == a.dtype();
  const Blocking<T> blocking(out.numel() / (m * n), m, n, k, in_pairs);
  const std::int64_t grain = blocking.grain();
  share_out(ceil_div(blocking.count(), grain), Subnormals::flush, [&](Pieces& pieces) {
    std::int64_t held = -1;  // which block of B this thread used last
    for (std::int64_t taken = pieces.take(); taken >= 0; taken = pieces.take()) {
      for (std::int64_t index = taken * grain; index < std::min(blocking.count(), (taken + 1) * grain);
           ++index) {
        const auto [batch, row, rows, column, columns] = blocking[index];
        if (rows <= 0) continue;
        const std::int64_t wanted = batch * n + column;
        BlockProduct<T>{.a = matrix_of(a, batch).at(row, 0),
                        .b = matrix_of(b, batch).at(0, column),
                        .c = matrix_of(out, batch).at(row, column),
                        .rows = rows,
                        .columns = columns,
                        .depth = k,
                        .bias = bias ? bias + column : nullptr,
                        .activation = activation,
                        .depth_step = blocking.depth_step(),
                        .rows_for_b = blocking.rows(),
                        .in_pairs = in_pairs,
                        .has_few_rows = suits_dots(m, k),
                        .has_b = std::exchange(held, wanted) == wanted && !blocking.is_deep()}
            .run();
      }
    }
  });
}

/// A small result of a long sum, as a weight's gradient over a large batch is, could only be shared out in
/// narrow blocks, each of which reads all of one operand from memory. So the sum is shared out, and the parts
/// added.
std::int64_t depth_shares(const Array& out, std::int64_t depth) {
  constexpr std::int64_t most_elements = 32768;  // adding the parts then costs little beside making them
  constexpr std::int64_t least_depth = 1024;     // a part is then written once for a thousand FMAs
  constexpr std::int64_t most_shares = 16;       // at most 2 MB of parts
  return out.rank() == 2 && out.numel() <= most_elements && depth >= 4 * least_depth
             ? std::min<std::int64_t>(depth / least_depth, most_shares)
             : 1;
}

template <class T>
void multiply_in_shares(const Array& out, const Array& a, const Array& b, std::int64_t shares) {
  const std::int64_t depth = a.size(1);
  const std::int64_t each = depth / shares / 2 * 2;  // so that bfloat16 pairs stay whole
  const std::int64_t rest = depth - shares * each;
  const Array parts = Array::empty({shares + (rest > 0 ? 1 : 0), out.size(0), out.size(1)}, dtype_of<T>());
  multiply_floats<T>(
      parts.slice(0, 0, shares),
      a.as_strided({shares, a.size(0), each}, {each * a.stride(1), a.stride(0), a.stride(1)}, a.offset()),
      b.as_strided({shares, each, b.size(1)}, {each * b.stride(0), b.stride(0), b.stride(1)}, b.offset()),
      nullptr, Activation::none);
  if (rest > 0)
    multiply_floats<T>(parts.select(0, shares), a.slice(1, depth - rest, rest),
                       b.slice(0, depth - rest, rest), nullptr, Activation::none);
  backend(out).reduce(Reduction::sum, out.unsqueeze(0), parts);
}

/// Integer products are rare, and get the plain loop, on contiguous int64.
void multiply_integers(const Array& out, const Array& a, const Array& b, const std::int64_t* bias) {
  const std::int64_t m = out.size(out.rank() - 2);
  const std::int64_t n = out.shape().back();
  const std::int64_t depth = a.shape().back();
  parallel_for(out.numel() / n, items_per_piece(n * depth), Subnormals::keep,
               [&](std::int64_t begin, std::int64_t end) {
                 for (std::int64_t row = begin; row < end; ++row) {
                   std::int64_t* sums = out.data<std::int64_t>() + row * n;
                   for (std::int64_t j = 0; j < n; ++j) sums[j] = bias ? bias[j] : 0;
                   for (std::int64_t k = 0; k < depth; ++k) {
                     const std::int64_t factor = a.data<std::int64_t>()[row * depth + k];
                     const std::int64_t* b_row = b.data<std::int64_t>() + (row / m * depth + k) * n;
                     for (std::int64_t j = 0; j < n; ++j) sums[j] += factor * b_row[j];
                   }
                 }
               });
}

}  // namespace

void CpuBackend::matmul(const Array& out, const Array& a, const Array& b, const Array& bias,
                        Activation activation) const {
  if (out.numel() == 0) return;
  const DType dtype = compute_type(out.dtype());
  const Staged result(out, dtype == int64 ? dtype : out.dtype());
  const Array dense_bias = as_dense(bias, dtype);
  if (dtype == int64) {
    multiply_integers(result.array(), as_dense(a, int64), as_dense(b, int64),
                      data_or_null<std::int64_t>(dense_bias));
  } else {
    const std::int64_t shares =
        bias.defined() || activation != Activation::none ? 1 : depth_shares(out, a.shape().back());
    dispatch_float(dtype, [&]<class T>(T) {
      if (shares > 1) return multiply_in_shares<T>(result.array(), a, b, shares);
      multiply_floats(result.array(), a, b, data_or_null<T>(dense_bias), activation);
    });
  }
  result.commit();
}

}  // namespace reel::kernels::cpu
