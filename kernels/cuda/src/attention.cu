// Tiled attention, after Dao and others' FlashAttention (2022). A block keeps a running softmax for each
// query of its tile while the keys go by.

#include "attention_tiles.cuh"
#include "cuda_backend.hpp"
#include "half_attention.hpp"
#include "reel/core/dispatch.hpp"

namespace reel::kernels::cuda {
namespace {

template <class T>
__global__ void attend(Strided<4> out, T* softmax, AttentionValues<T> attention, TilePieces<T> pieces) {
  using P = Patch<T>;
  __shared__ TileProducts<T> products;
  for (const std::int64_t number : own_pieces(pieces.count)) {
    const auto piece = pieces[number];
    const std::int64_t mask = attention.mask_of(piece.head);
    P sums;
    T largest[P::side];
    T total[P::side] = {};  // of this thread's columns
    P::for_each_row([&](int i) { largest[i] = -T(INFINITY); });

    for (std::int64_t key = 0; key < attention.keys_in_sight(piece.row + tile_side<T>); key += tile_side<T>) {
      P scores = products.of_rows(attention.query, piece.row, attention.key, key, piece.head);
      P::for_each_row([&](int i) {
        const std::int64_t query = piece.row + P::row(i);
        T most = largest[i];
        P::for_each_row([&](int j) {
          scores.at[i][j] = attention.score(scores.at[i][j], mask, query, key + P::column(j));
          most = Larger()(most, scores.at[i][j]);
        });
        most = across_tile(most, Larger());
        const T shrink = weight_of(largest[i], most);
        largest[i] = most;
        total[i] *= shrink;
        P::for_each_row([&](int j) {
          const T weight = weight_of(scores.at[i][j], most);
          total[i] += weight;
          scores.at[i][j] = weight == 0 ? 0 : weight * attention.kept(piece.head, query, key + P::column(j));
          sums.at[i][j] *= shrink;
        });
      });
      products.add(sums, scores, Tile<T>(attention.value, piece.head, key, piece.column));
    }

    P::for_each_row([&](int i) {
      const T denominator = across_tile(total[i], Plus());
      const T inverse = denominator == 0 ? 0 : 1 / denominator;
      P::for_each_row([&](int j) { sums.at[i][j] *= inverse; });
      const std::int64_t query = piece.row + P::row(i);
      if (piece.column + P::column(0) > 0 || query >= attention.queries) return;
      T* const statistics = softmax + 2 * (piece.head * attention.queries + query);
      statistics[0] = largest[i];
      statistics[1] = inverse;
    });
    sums.store(Tile<T>(out, piece.head, piece.row, piece.column));
  }
}

}  // namespace

void CudaBackend::attention(const Array& out, const Array& softmax, const Attention& attention) const {
  if (out.numel() == 0 || attention.key.size(2) == 0) return fill(out, 0);
  if (suits_tensor_cores(attention)) return half_attention(out, softmax, attention);
  const Array mask = mask_on_device(attention);
  dispatch_float(out.dtype(), [&]<class T>(T) {
    const AttentionValues<T> values(attention, mask);
    const TilePieces<T> pieces(values.heads, values.queries, out.size(3));
    launch(out.device(), attend<T>, pieces.grid(), out, softmax.data<T>(), values, pieces);
  });
}

}  // namespace reel::kernels::cuda
