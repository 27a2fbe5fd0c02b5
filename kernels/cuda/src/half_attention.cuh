#pragma once

#include <numbers>

#include "attention_values.cuh"
#include "half_attention.hpp"
#include "warp_tiles.cuh"

// What the forward and the backward kernels of half_attention.hpp share.

namespace reel::kernels::cuda {

/// How many blocks should fit on a multiprocessor at once, which bounds their registers.
template <int width>
constexpr int resident_blocks = width > 64 ? 2 : 3;

/// A block owns 64 rows, queries or keys, of one head.
class BlockShare {
 public:
  static Grid grid(const Array& rows) {
    const std::int64_t blocks = rows.size(0) * rows.size(1) * ceil_div(rows.size(2), block_rows);
    return {dim3(static_cast<unsigned>(blocks)), dim3(warp_tile_threads)};
  }

  /// Blocks start in their order, and those with the most work should go first.
  __device__ BlockShare(const Strided<4>& rows, bool last_first) {
    const unsigned tiles = (static_cast<unsigned>(rows.sizes[2]) + block_rows - 1) / block_rows;
    const unsigned tile = blockIdx.x % tiles;
    head = blockIdx.x / tiles;
    sample_ = head / static_cast<unsigned>(rows.sizes[1]);
    head_of_sample_ = head % static_cast<unsigned>(rows.sizes[1]);
    first_row = static_cast<int>(last_first ? tiles - 1 - tile : tile) * block_rows;
    warp_row = first_row + static_cast<int>(threadIdx.x) / warp_size * warp_rows;
    upper_row = warp_row + own_lane() / 4;
  }

  __device__ std::int64_t start_in(const Strided<4>& array) const {
    return array.at(sample_, head_of_sample_);
  }

  template <class Half>
  __device__ HalfMatrix<Half> matrix(const Strided<4>& array) const {
    return {array.as<Half>() + start_in(array), array.strides[2], static_cast<int>(array.sizes[2]),
            static_cast<int>(array.sizes[3])};
  }

  unsigned head;  ///< counted through the batch
  int first_row;
  int warp_row;
  int upper_row;  ///< of this lane

 private:
  unsigned sample_, head_of_sample_;
};

/// A warp's part of the scores: its own 16 rows, and `count` columns from `first_column` on.
template <int count, bool rows_are_keys>
struct ScorePart {
  struct Pair {
    int query, key;
  };

  __device__ Pair pair(int lower, int column) const {
    const int own = share.upper_row + 8 * lower;
    return rows_are_keys ? Pair{first_column + column, own} : Pair{own, first_column + column};
  }
  __device__ int first_query() const { return rows_are_keys ? first_column : share.warp_row; }
  __device__ int first_key() const { return rows_are_keys ? share.warp_row : first_column; }
  __device__ int last_query() const { return first_query() + (rows_are_keys ? count : warp_rows) - 1; }
  __device__ int last_key() const { return first_key() + (rows_are_keys ? warp_rows : count) - 1; }

  __device__ bool is_hidden(int query, int key) const {
    return query >= static_cast<int>(attention.queries) || key >= static_cast<int>(attention.keys) ||
           (attention.causal && key > query);
  }
  __device__ bool is_all_hidden() const {
    return first_query() >= attention.queries || first_key() >= attention.keys ||
           (attention.causal && first_key() > last_query());
  }

  /// From the products of queries and keys. Nothing is fused, so that every kernel rounds alike.
  __device__ void make_scores(WarpSums<count>& products) const {
    products.for_each([&](float& score, int, int) { score = __fmul_rn(score, attention.scale); });
    if (attention.mask) {
      const std::int64_t mask = share.start_in(attention.mask);
      products.for_each([&](float& score, int lower, int column) {
        const auto [query, key] = pair(lower, column);
        if (!is_hidden(query, key)) score += attention.added(mask, query, key);
      });
    }
    if (last_query() >= attention.queries || is_hidden(first_query(), last_key())) {
      products.for_each([&](float& score, int lower, int column) {
        const auto [query, key] = pair(lower, column);
        if (is_hidden(query, key)) score = -INFINITY;
      });
    }
  }

  /// A bit for each of the lane's weights that dropout keeps. The loop stays rolled, as its body is long.
  __device__ std::uint32_t kept() const {
    std::uint32_t bits = 0;
    REEL_DO_NOT_UNROLL
    for (int i = 0; attention.drops && i < count / 2; ++i) {
      const auto [query, key] = pair(i / 2 % 2, i / 4 * 8 + own_lane() % 4 * 2 + i % 2);
      if (!is_hidden(query, key) && attention.kept(share.head, query, key) != 0) bits |= 1U << i;
    }
    return bits;
  }

  __device__ void drop(WarpSums<count>& weights, std::uint32_t kept_bits) const {
    if (!attention.drops) return;
    weights.for_each([&](float& weight, int, int) {
      weight *= (kept_bits & 1U) != 0 ? attention.kept_gain : 0;
      kept_bits >>= 1U;
    });
  }

  const AttentionValues<float>& attention;
  const BlockShare& share;
  int first_column;
};

/// `weight_of`, by the card's own instruction for powers of two.
__device__ inline float quick_weight_of(float score, float largest) {
  return exp2f((score - (largest == -INFINITY ? 0 : largest)) * std::numbers::log2e_v<float>);
}

/// The array if its rows are made of aligned packs of eight, and else new memory where they are.
inline Array room_in_packs(const Array& array) {
  bool is_packed = array.stride(3) == 1 && reinterpret_cast<std::uintptr_t>(array.data()) % 16 == 0;
  for (int dim = 0; dim < 3; ++dim)
    is_packed = is_packed && (array.size(dim) == 1 || array.stride(dim) % 8 == 0);
  return is_packed ? array : Array::empty(array.shape(), array.dtype(), array.device());
}

inline void copy_unless_same(const Array& out, const Array& in) {
  if (out.storage() != in.storage()) copy_on_device(out, in);
}

inline Array in_packs(const Array& array) {
  Array packed = room_in_packs(array);
  copy_unless_same(packed, array);
  return packed;
}

inline Attention in_packs(Attention attention) {
  for (Array* each : {&attention.query, &attention.key, &attention.value}) *each = in_packs(*each);
  attention.mask = mask_on_device(attention);
  return attention;
}

/// Calls `body<Half, width>()` with the least width that holds the rows.
template <class Body>
void dispatch_rows(const Attention& attention, const Body& body) {
  const std::int64_t widest = std::max(attention.query.size(3), attention.value.size(3));
  const auto by_width = [&]<class Half>(Half) {
    if (widest <= 32) return body.template operator()<Half, 32>();
    if (widest <= 64) return body.template operator()<Half, 64>();
    body.template operator()<Half, 128>();
  };
  attention.query.dtype() == float16 ? by_width(__half()) : by_width(__nv_bfloat16());
}

}  // namespace reel::kernels::cuda
