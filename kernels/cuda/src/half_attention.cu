// The running softmax of attention.cu, with a warp for 16 queries.

#include "context.hpp"
#include "half_attention.cuh"

namespace reel::kernels::cuda {
namespace {

template <class Half, int width>
__global__ void __launch_bounds__(warp_tile_threads, resident_blocks<width>)
    attend_in_halves(Strided<4> out, float* softmax, AttentionValues<float> attention) {
  __shared__ SharedRows<Half, width> keys;
  __shared__ SharedRows<Half, width> values;
  const BlockShare share(attention.query, true);
  const OwnRows<Half, width> queries(share.matrix<Half>(attention.query), share.upper_row);
  WarpSums<width> sums;
  float largest[] = {-INFINITY, -INFINITY};
  float total[] = {0, 0};  // of this lane's columns

  for (int key = 0; key < attention.keys_in_sight(share.first_row + block_rows); key += block_rows) {
    __syncthreads();  // the last rows have been read
    keys.load(share.matrix<Half>(attention.key), key);
    values.load(share.matrix<Half>(attention.value), key);
    __syncthreads();
    const ScorePart<block_rows, false> part{attention, share, key};
    if (part.is_all_hidden()) continue;
    WarpSums<block_rows> scores = queries.template dots_with<block_rows>(keys, 0);
    part.make_scores(scores);

    float most[] = {largest[0], largest[1]};
    scores.for_each([&](float score, int lower, int) { most[lower] = fmaxf(most[lower], score); });
    float shrink[2];
    REEL_UNROLL
    for (int lower = 0; lower < 2; ++lower) {
      most[lower] = across_row(most[lower], Larger());
      shrink[lower] = quick_weight_of(largest[lower], most[lower]);
      largest[lower] = most[lower];
      total[lower] *= shrink[lower];
    }
    sums.for_each([&](float& sum, int lower, int) { sum *= shrink[lower]; });
    scores.for_each([&](float& score, int lower, int) {
      score = quick_weight_of(score, largest[lower]);
      total[lower] += score;
    });
    part.drop(scores, part.kept());
    sums.add_product(scores, values, 0);
  }

  float inverse[2];
  REEL_UNROLL
  for (int lower = 0; lower < 2; ++lower) {
    const float denominator = across_row(total[lower], Plus());
    inverse[lower] = denominator == 0 ? 0 : 1 / denominator;
    const int query = share.upper_row + 8 * lower;
    if (own_lane() % 4 != 0 || query >= attention.queries) continue;
    float* const statistics = softmax + 2 * (share.head * attention.queries + query);
    statistics[0] = largest[lower];
    statistics[1] = inverse[lower];
  }
  sums.for_each([&](float& sum, int lower, int) { sum *= inverse[lower]; });
  sums.store(share.matrix<Half>(out), share.upper_row);
}

}  // namespace

bool suits_tensor_cores(const Attention& attention) {
  const auto suits = [](const Array& rows) {
    constexpr std::int64_t most_rows = INT32_MAX / 2;  // the kernels count them, and their blocks, in ints
    const std::int64_t width = rows.size(3);
    return width > 0 && width <= 128 && width % 8 == 0 && rows.numel() / width <= most_rows;
  };
  return element_size(attention.query.dtype()) == 2 && suits(attention.query) && suits(attention.value) &&
         context(attention.query.device()).code_capability >= 80;
}

void half_attention(const Array& out, const Array& softmax, const Attention& attention) {
  const Attention packed = in_packs(attention);
  const Array result = room_in_packs(out);
  dispatch_rows(packed, [&]<class Half, int width> {
    launch(out.device(), attend_in_halves<Half, width>, BlockShare::grid(out), result, softmax.data<float>(),
           AttentionValues<float>(packed, packed.mask));
  });
  copy_unless_same(out, result);
}

}  // namespace reel::kernels::cuda
