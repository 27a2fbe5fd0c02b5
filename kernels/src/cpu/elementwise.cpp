// Walks the operands of an element-wise kernel in tiles. Operands that are not already a run of the compute
// type pass through buffers in the first-level cache, so one loop for each formula serves every dtype and
// layout.

#include "cpu/cpu_backend.hpp"
#include "cpu/simd/copy_block.hpp"
#include "cpu/simd/formula_loops.hpp"
#include "cpu/threads.hpp"
#include "loop_plan.hpp"
#include "reel/core/dispatch.hpp"

namespace reel::kernels::cpu {
namespace {

// Five buffers of this many floats fit in 32 KB.
constexpr std::int64_t buffered_elements = 1024;

struct Tile {
  Block blocks[LoopPlan::most_operands];
  std::int64_t rows;
  std::int64_t columns;
};

/// Cuts the two innermost loops of a plan into tiles of at most `most_elements`, or of rows of as many.
class Tiling {
 public:
  Tiling(const Array& out, Inputs inputs, std::int64_t most_elements) : plan_(plan_loop(out, inputs)) {
    for (int i = 0; i < plan_.operands; ++i) {
      const Array& array = i == 0 ? out : *inputs[i - 1];
      origins_[i] = array.data();
      dtypes_[i] = array.dtype();
    }
    // A transposed input wants square tiles, so that each cache line that is fetched is used whole.
    const std::int64_t side = most_elements >= 4096 ? 64 : 32;
    const std::int64_t fewest_rows = bring_transposed_dim_in() ? std::min(side, plan_.sizes[1]) : 1;
    columns_ = std::min(plan_.sizes[0], fewest_rows == 1 ? most_elements : side * (side / fewest_rows));
    // A long row is worth a call of its own, which spares broadcast inputs the buffer.
    row_by_row_ = fewest_rows == 1 && columns_ >= 256;
    across_ = ceil_div(plan_.sizes[0], columns_);
    // Whole rows still share a tile, since finding one takes several divisions.
    const std::int64_t room = !row_by_row_ ? most_elements : across_ == 1 ? elements_per_piece : columns_;
    rows_ = std::min(plan_.sizes[1], room / columns_);
    down_ = ceil_div(plan_.sizes[1], rows_);
    count_ = across_ * down_;
    for (int dim = 2; dim < plan_.rank; ++dim) count_ *= plan_.sizes[dim];
  }

  std::int64_t count() const { return count_; }
  bool row_by_row() const { return row_by_row_; }
  std::int64_t grain() const { return items_per_piece(rows_ * columns_); }

  Tile operator[](std::int64_t index) const {
    const std::int64_t column = index % across_ * columns_;
    const std::int64_t row = index / across_ % down_ * rows_;
    std::int64_t offsets[LoopPlan::most_operands];
    plan_.locate(index / across_ / down_, 2, offsets);
    Tile tile;
    tile.rows = std::min(rows_, plan_.sizes[1] - row);
    tile.columns = std::min(columns_, plan_.sizes[0] - column);
    for (int i = 0; i < plan_.operands; ++i) {
      std::byte* corner = static_cast<std::byte*>(origins_[i]) + offsets[i] * element_size(dtypes_[i]);
      tile.blocks[i] = Block{corner, dtypes_[i], plan_.strides[i][1], plan_.strides[i][0]}.at(row, column);
    }
    return tile;
  }

 private:
  /// Looks for an input that is dense along some other loop than the innermost, and makes that loop the rows.
  bool bring_transposed_dim_in() {
    for (int i = 1; i < plan_.operands; ++i) {
      for (int dim = 1; dim < plan_.rank && plan_.strides[i][0] > 1; ++dim) {
        if (plan_.strides[i][dim] != 1 || plan_.sizes[dim] == 1) continue;
        plan_.swap_dims(1, dim);
        return true;
      }
    }
    return false;
  }

  LoopPlan plan_;
  void* origins_[LoopPlan::most_operands];
  DType dtypes_[LoopPlan::most_operands];
  bool row_by_row_;
  std::int64_t rows_, columns_;  // of a tile
  std::int64_t down_, across_, count_;
};

/// Whether the block's elements follow one another at steps of `stride`, in the dtype T.
template <class T>
bool steps_evenly(const Block& block, const Tile& tile, std::int64_t stride) {
  return block.dtype == dtype_of<T>() && block.column_stride == stride &&
         (tile.rows == 1 || block.row_stride == stride * tile.columns);
}

template <class T>
void map_tiles(Formula formula, const Tiling& tiling, int input_count, std::int64_t begin, std::int64_t end) {
  alignas(64) T buffers[LoopPlan::most_operands][buffered_elements];
  struct Held {
    const void* corner = nullptr;
    std::int64_t shape_key = 0;
  } held[LoopPlan::most_operands];  // a broadcast input is often the same from one tile to the next

  const auto map_tile = [&](const Tile& tile) {
    Run<T> run{.input_count = input_count, .length = tile.rows * tile.columns};
    for (int i = 1; i <= input_count; ++i) {
      const Block& block = tile.blocks[i];
      const bool repeats = block.column_stride == 0 && (tile.rows == 1 || block.row_stride == 0);
      run.repeats[i - 1] = repeats;
      if (steps_evenly<T>(block, tile, repeats ? 0 : 1)) {
        run.inputs[i - 1] = static_cast<const T*>(block.data);
        continue;
      }
      run.inputs[i - 1] = buffers[i];
      const std::int64_t shape_key = tile.rows * buffered_elements + tile.columns;
      if (held[i].corner == block.data && held[i].shape_key == shape_key) continue;
      copy_block({buffers[i], dtype_of<T>(), tile.columns}, block, repeats ? 1 : tile.rows,
                 repeats ? 1 : tile.columns);
      held[i] = {block.data, shape_key};
    }
    const bool direct = steps_evenly<T>(tile.blocks[0], tile, 1);
    run.out = direct ? static_cast<T*>(tile.blocks[0].data) : buffers[0];
    apply_formula(formula, run);
    if (!direct)
      copy_block(tile.blocks[0], {buffers[0], dtype_of<T>(), tile.columns}, tile.rows, tile.columns);
  };
  for (std::int64_t index = begin; index < end; ++index) {
    Tile tile = tiling[index];
    const std::int64_t calls = tiling.row_by_row() ? std::exchange(tile.rows, 1) : 1;
    for (std::int64_t call = 0; call < calls; ++call) {
      for (int i = 0; call > 0 && i <= input_count; ++i) tile.blocks[i] = tile.blocks[i].at(1, 0);
      map_tile(tile);
    }
  }
}

template <class T>
[[gnu::noinline]] void map_in_tiles(Formula formula, const Array& out, Inputs inputs) {
  const Tiling tiling(out, inputs, buffered_elements);
  parallel_for(tiling.count(), tiling.grain(), Subnormals::keep, [&](std::int64_t begin, std::int64_t end) {
    map_tiles<T>(formula, tiling, static_cast<int>(inputs.size()), begin, end);
  });
}

template <class T>
T only_element(const Array& array) {
  return dispatch(array.dtype(), [&]<class From>(From) { return convert<T>(*array.data<From>()); });
}

/// The common case needs no plan: each input is laid out as the output is, or is a single number.
template <class T>
bool try_flat_map(Formula formula, const Array& out, std::int64_t count, Inputs inputs) {
  if (out.dtype() != dtype_of<T>() || !out.is_dense()) return false;
  Run<T> whole{.out = out.data<T>(), .input_count = static_cast<int>(inputs.size()), .length = count};
  T numbers[most_formula_inputs];
  for (int i = 0; i < whole.input_count; ++i) {
    const Array& input = *inputs[i];
    if (input.dtype() == out.dtype() && input.has_layout_of(out)) {
      whole.inputs[i] = input.data<T>();
    } else if (extent(input.shape(), input.strides()) == 1) {
      numbers[i] = only_element<T>(input);
      whole.inputs[i] = &numbers[i];
      whole.repeats[i] = true;
    } else {
      return false;
    }
  }
  if (whole.length <= elements_per_piece) {  // spares a small op the copy of the run below
    apply_formula(formula, whole);
    return true;
  }
  parallel_for(whole.length, elements_per_piece, Subnormals::keep, [&](std::int64_t begin, std::int64_t end) {
    Run<T> run = whole;
    run.out += begin;
    for (int i = 0; i < run.input_count; ++i) run.inputs[i] += run.repeats[i] ? 0 : begin;
    run.length = end - begin;
    apply_formula(formula, run);
  });
  return true;
}

}  // namespace

void CpuBackend::map(Formula formula, DType dtype, const Array& out, Inputs inputs) const {
  const std::int64_t count = out.numel();
  if (count == 0) return;
  dispatch_compute(dtype, [&]<class T>(T) {
    if (!try_flat_map<T>(formula, out, count, inputs)) map_in_tiles<T>(formula, out, inputs);
  });
}

void CpuBackend::copy(const Array& out, const Array& in) const {
  if (out.numel() == 0) return;
  const Array* const inputs[] = {&in};
  const Tiling tiling(out, inputs, elements_per_piece);
  parallel_for(tiling.count(), tiling.grain(), Subnormals::keep, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) {
      const Tile tile = tiling[index];
      copy_block(tile.blocks[0], tile.blocks[1], tile.rows, tile.columns);
    }
  });
}

void CpuBackend::fill(const Array& out, Scalar value) const {
  const bool is_single = out.numel() == 1;
  const Array one = is_single ? out : Array::empty({}, out.dtype());
  dispatch(out.dtype(), [&]<class T>(T) {
    *one.data<T>() =
        value.is_floating_point() ? convert<T>(value.to<double>()) : convert<T>(value.to<std::int64_t>());
  });
  if (!is_single) copy(out, one);
}

}  // namespace reel::kernels::cpu
