// Attention's gradient works each tile's weights out again from two numbers for each query. It does so twice,
// once in a block that owns some queries and once in one that owns some keys, so no two add to one element.

#include "attention_tiles.cuh"
#include "cuda_backend.hpp"
#include "half_attention.hpp"
#include "reel/core/dispatch.hpp"

namespace reel::kernels::cuda {
namespace {

/// For each query, the dot product of its result and that result's gradient.
template <class T>
__global__ void dot_results(T* dots, Strided<4> grad, Strided<4> out) {
  const std::int64_t heads = out.sizes[1];
  const std::int64_t queries = out.sizes[2];
  for (const std::int64_t row : own_rows(out.sizes[0] * heads * queries)) {
    const std::int64_t head = row / queries;
    const std::int64_t in_grad = grad.at(head / heads, head % heads, row % queries);
    const std::int64_t in_out = out.at(head / heads, head % heads, row % queries);
    const T dot = row_sum<T>(out.sizes[3], [&](std::int64_t i) {
      return grad.load_float<T>(in_grad + i * grad.strides[3]) *
             out.load_float<T>(in_out + i * out.strides[3]);
    });
    if (leads_row()) dots[row] = dot;
  }
}

template <class T>
struct Backward {
  /// Turns the product of query q and key k into the weight that is left after dropout, and the product of
  /// q's gradient and value k into the gradient of the first product.
  __device__ void differentiate(T& product, T& grad_product, std::int64_t head, std::int64_t mask,
                                std::int64_t q, std::int64_t k) const {
    if (q >= attention.queries || k >= attention.keys) {
      product = grad_product = 0;
      return;
    }
    const std::int64_t row = head * attention.queries + q;
    const T weight = weight_of(attention.score(product, mask, q, k), softmax[2 * row]) * softmax[2 * row + 1];
    const T kept = weight == 0 ? 0 : attention.kept(head, q, k);
    product = weight * kept;
    grad_product = weight * attention.scale * (grad_product * kept - dots[row]);
  }

  AttentionValues<T> attention;
  Strided<4> grad;
  const T *softmax, *dots;
};

/// A tile has a row for each query.
template <class T>
__global__ void differentiate_queries(Strided<4> query_grad, Backward<T> backward, TilePieces<T> pieces) {
  using P = Patch<T>;
  __shared__ TileProducts<T> products;
  const AttentionValues<T>& attention = backward.attention;
  for (const std::int64_t number : own_pieces(pieces.count)) {
    const auto piece = pieces[number];
    const std::int64_t mask = attention.mask_of(piece.head);
    P sums;
    for (std::int64_t key = 0; key < attention.keys_in_sight(piece.row + tile_side<T>); key += tile_side<T>) {
      P weights = products.of_rows(attention.query, piece.row, attention.key, key, piece.head);
      P grads = products.of_rows(backward.grad, piece.row, attention.value, key, piece.head);
      P::for_each([&](int i, int j) {
        backward.differentiate(weights.at[i][j], grads.at[i][j], piece.head, mask, piece.row + P::row(i),
                               key + P::column(j));
      });
      products.add(sums, grads, Tile<T>(attention.key, piece.head, key, piece.column));
    }
    sums.store(Tile<T>(query_grad, piece.head, piece.row, piece.column));
  }
}

/// A tile has a row for each key.
template <class T>
__global__ void differentiate_keys(Strided<4> key_grad, Strided<4> value_grad, Backward<T> backward,
                                   TilePieces<T> pieces) {
  using P = Patch<T>;
  __shared__ TileProducts<T> products;
  const AttentionValues<T>& attention = backward.attention;
  for (const std::int64_t number : own_pieces(pieces.count)) {
    const auto piece = pieces[number];
    const std::int64_t mask = attention.mask_of(piece.head);
    P key_sums;
    P value_sums;
    const std::int64_t first_to_see = attention.causal ? piece.row : 0;
    for (std::int64_t query = first_to_see; query < attention.queries; query += tile_side<T>) {
      P weights = products.of_rows(attention.key, piece.row, attention.query, query, piece.head);
      P grads = products.of_rows(attention.value, piece.row, backward.grad, query, piece.head);
      P::for_each([&](int i, int j) {
        backward.differentiate(weights.at[i][j], grads.at[i][j], piece.head, mask, query + P::column(j),
                               piece.row + P::row(i));
      });
      products.add(key_sums, grads, Tile<T>(attention.query, piece.head, query, piece.column));
      products.add(value_sums, weights, Tile<T>(backward.grad, piece.head, query, piece.column));
    }
    key_sums.store(Tile<T>(key_grad, piece.head, piece.row, piece.column));
    value_sums.store(Tile<T>(value_grad, piece.head, piece.row, piece.column));
  }
}

}  // namespace

void CudaBackend::attention_grad(const AttentionGrads& grads, const Array& grad, const Array& out,
                                 const Array& softmax, const Attention& attention) const {
  if (out.numel() == 0 || attention.key.size(2) == 0) {
    for (const Array* each : {&grads.query, &grads.key, &grads.value}) fill(*each, 0);
    return;
  }
  const Array g = as_dtype(grad, out.dtype());
  if (suits_tensor_cores(attention)) return half_attention_grad(grads, g, out, softmax, attention);
  const Device device = out.device();
  const Array mask = mask_on_device(attention);
  const Array dots = Array::empty(softmax.numel() / 2, softmax.dtype(), device);
  const std::int64_t width = attention.query.size(3);
  dispatch_float(out.dtype(), [&]<class T>(T) {
    launch(device, dot_results<T>, grid_for_rows(dots.numel(), out.size(3)), dots.data<T>(), g, out);
    const AttentionValues<T> values(attention, mask);
    const Backward<T> backward{values, g, softmax.data<T>(), dots.data<T>()};
    const TilePieces<T> of_queries(values.heads, values.queries, width);
    launch(device, differentiate_queries<T>, of_queries.grid(), grads.query, backward, of_queries);
    const TilePieces<T> of_keys(values.heads, values.keys, std::max(width, out.size(3)));
    launch(device, differentiate_keys<T>, of_keys.grid(), grads.key, grads.value, backward, of_keys);
  });
}

}  // namespace reel::kernels::cuda
