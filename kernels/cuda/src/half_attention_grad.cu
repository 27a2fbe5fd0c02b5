// The two passes of attention_grad.cu, with a warp for 16 queries, and then for 16 keys.

#include "half_attention.cuh"

namespace reel::kernels::cuda {
namespace {

/// The columns of the scores that a warp takes at once. Many sums leave few registers for them.
template <int summed_columns>
constexpr int part_columns = summed_columns > 64 ? 16 : 32;

/// What the gradient needs to know of one query.
struct alignas(16) QueryNumbers {
  float largest, inverse;
  float dot;  ///< of its result and that result's gradient
};

struct Backward {
  /// Zeros for a query past the last.
  __device__ QueryNumbers numbers(const BlockShare& share, int query, bool with_dot) const {
    if (query >= attention.queries) return {};
    const std::int64_t row = share.head * attention.queries + query;
    return {softmax[2 * row], softmax[2 * row + 1], with_dot ? dots[row] : 0};
  }

  AttentionValues<float> attention;
  Strided<4> grad;
  const float* softmax;
  float* dots;
};

/// Turns the products of queries and keys into the weights that are left after dropout, and those of the
/// gradient and the values into the gradient of the scores.
template <int count, bool rows_are_keys, class NumbersOf>
__device__ void differentiate(const ScorePart<count, rows_are_keys>& part, WarpSums<count>& weights,
                              WarpSums<count>& grads, const NumbersOf& numbers_of) {
  const std::uint32_t kept = part.kept();
  part.make_scores(weights);
  part.drop(grads, kept);
  int i = 0;
  weights.for_each([&](float& weight, int lower, int column) {
    const QueryNumbers query = numbers_of(lower, column);
    weight = quick_weight_of(weight, query.largest) * query.inverse;
    float& grad = grads.at[i / 4][i % 4];
    grad = weight * (grad - query.dot);
    ++i;
  });
  part.drop(weights, kept);
}

/// It also writes the dots, for the next kernel.
template <class Half, int width>
__global__ void __launch_bounds__(warp_tile_threads, resident_blocks<width>)
    differentiate_half_queries(Strided<4> query_grad, Strided<4> out, Backward backward) {
  constexpr int count = part_columns<width>;
  __shared__ SharedRows<Half, width> keys;
  __shared__ SharedRows<Half, width> values;
  const AttentionValues<float>& attention = backward.attention;
  const BlockShare share(attention.query, true);
  const OwnRows<Half, width> queries(share.matrix<Half>(attention.query), share.upper_row);
  const OwnRows<Half, width> grad(share.matrix<Half>(backward.grad), share.upper_row);
  const OwnRows<Half, width> results(share.matrix<Half>(out), share.upper_row);
  QueryNumbers numbers[2];
  REEL_UNROLL
  for (int lower = 0; lower < 2; ++lower) {
    const int query = share.upper_row + 8 * lower;
    numbers[lower] = backward.numbers(share, query, false);
    numbers[lower].dot = grad.dot_with(results, lower);
    if (own_lane() % 4 == 0 && query < attention.queries)
      backward.dots[share.head * attention.queries + query] = numbers[lower].dot;
  }

  WarpSums<width> sums;
  for (int key = 0; key < attention.keys_in_sight(share.first_row + block_rows); key += block_rows) {
    __syncthreads();  // the last rows have been read
    keys.load(share.matrix<Half>(attention.key), key);
    values.load(share.matrix<Half>(attention.value), key);
    __syncthreads();
    REEL_DO_NOT_UNROLL
    for (int first = 0; first < block_rows; first += count) {
      const ScorePart<count, false> part{attention, share, key + first};
      if (part.is_all_hidden()) continue;
      WarpSums<count> weights = queries.template dots_with<count>(keys, first);
      WarpSums<count> grads = grad.template dots_with<count>(values, first);
      differentiate(part, weights, grads, [&](int lower, int) { return numbers[lower]; });
      sums.add_product(grads, keys, first);
    }
  }
  sums.for_each([&](float& sum, int, int) { sum *= attention.scale; });
  sums.store(share.matrix<Half>(query_grad), share.upper_row);
}

/// The sums of both gradients fit in the registers only up to a width of 64.
template <class Half, int width, bool of_keys, bool of_values>
__global__ void __launch_bounds__(warp_tile_threads, resident_blocks<width>)
    differentiate_half_keys(Strided<4> key_grad, Strided<4> value_grad, Backward backward) {
  constexpr int count = part_columns<2 * width>;
  __shared__ SharedRows<Half, width> queries;
  __shared__ SharedRows<Half, width> grad;
  __shared__ QueryNumbers numbers[block_rows];
  const AttentionValues<float>& attention = backward.attention;
  const BlockShare share(attention.key, false);
  const OwnRows<Half, width> keys(share.matrix<Half>(attention.key), share.upper_row);
  const OwnRows<Half, width> values(share.matrix<Half>(attention.value), share.upper_row);

  WarpSums<width> key_sums;
  WarpSums<width> value_sums;
  for (int query = attention.causal ? share.first_row : 0; query < attention.queries; query += block_rows) {
    __syncthreads();  // the last rows have been read
    queries.load(share.matrix<Half>(attention.query), query);
    grad.load(share.matrix<Half>(backward.grad), query);
    if (const auto own = static_cast<int>(threadIdx.x); own < block_rows)
      numbers[own] = backward.numbers(share, query + own, true);
    __syncthreads();
    REEL_DO_NOT_UNROLL
    for (int first = 0; first < block_rows; first += count) {
      const ScorePart<count, true> part{attention, share, query + first};
      if (part.is_all_hidden()) continue;
      WarpSums<count> weights = keys.template dots_with<count>(queries, first);
      WarpSums<count> grads;
      if constexpr (of_keys) grads = values.template dots_with<count>(grad, first);
      differentiate(part, weights, grads, [&](int, int column) { return numbers[first + column]; });
      if constexpr (of_keys) key_sums.add_product(grads, queries, first);
      if constexpr (of_values) value_sums.add_product(weights, grad, first);
    }
  }
  key_sums.for_each([&](float& sum, int, int) { sum *= attention.scale; });
  if constexpr (of_keys) key_sums.store(share.matrix<Half>(key_grad), share.upper_row);
  if constexpr (of_values) value_sums.store(share.matrix<Half>(value_grad), share.upper_row);
}

}  // namespace

void half_attention_grad(const AttentionGrads& grads, const Array& grad, const Array& out,
                         const Array& softmax, const Attention& attention) {
  const Device device = out.device();
  const Attention packed = in_packs(attention);
  const Array g = in_packs(grad);
  const Array results = in_packs(out);
  const Array dots = Array::empty(softmax.numel() / 2, float32, device);
  const AttentionGrads room{room_in_packs(grads.query), room_in_packs(grads.key), room_in_packs(grads.value)};
  const Backward backward{{packed, packed.mask}, g, softmax.data<float>(), dots.data<float>()};
  dispatch_rows(packed, [&]<class Half, int width> {
    launch(device, differentiate_half_queries<Half, width>, BlockShare::grid(room.query), room.query, results,
           backward);
    const auto over_keys = [&](auto kernel) {
      launch(device, kernel, BlockShare::grid(room.key), room.key, room.value, backward);
    };
    over_keys(differentiate_half_keys<Half, width, true, width <= 64>);
    if constexpr (width > 64) over_keys(differentiate_half_keys<Half, width, false, true>);
  });
  copy_unless_same(grads.query, room.query);
  copy_unless_same(grads.key, room.key);
  copy_unless_same(grads.value, room.value);
}

}  // namespace reel::kernels::cuda
