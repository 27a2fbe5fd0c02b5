#pragma once

#include <cmath>

#include "distributions.hpp"
#include "indexing.cuh"
#include "reel/kernels/arguments.hpp"

namespace reel::kernels::cuda {

inline Array mask_on_device(const Attention& attention) {
  return attention.mask.defined() ? brought_to(attention.query.device(), attention.mask) : Array();
}

/// An Attention as kernels take it.
template <class T>
struct AttentionValues {
  /// `own_mask` is the mask on the device.
  AttentionValues(const Attention& attention, const Array& own_mask)
      : query(attention.query),
        key(attention.key),
        value(attention.value),
        mask(own_mask),
        heads(attention.query.size(0) * attention.query.size(1)),
        queries(attention.query.size(2)),
        keys(attention.key.size(2)),
        causal(attention.causal),
        drops(attention.dropout > 0),
        scale(static_cast<T>(attention.scale)),
        keep_probability(static_cast<T>(1 - attention.dropout)),
        kept_gain(static_cast<T>(attention.dropout < 1 ? 1 / (1 - attention.dropout) : 0)),
        random(attention.random) {}

  /// How many keys, from the very first, so many queries may see.
  __device__ std::int64_t keys_in_sight(std::int64_t first_queries) const {
    return causal && first_queries < keys ? first_queries : keys;
  }

  /// Where the head's mask begins.
  __device__ std::int64_t mask_of(std::int64_t head) const {
    return mask ? mask.at(head / mask.sizes[1], head % mask.sizes[1]) : 0;
  }

  /// What the mask adds to the score of query q and key k.
  __device__ T added(std::int64_t own_mask, std::int64_t q, std::int64_t k) const {
    const T value = mask.load<T>(own_mask + q * mask.strides[2] + k * mask.strides[3]);
    return mask.dtype != DType::bool_ ? value : value == 0 ? -T(INFINITY) : 0;
  }

  /// From the product of query q and key k. It is -infinity where they do not exist, or the key is hidden.
  __device__ T score(T product, std::int64_t own_mask, std::int64_t q, std::int64_t k) const {
    if (q >= queries || k >= keys || (causal && k > q)) return -T(INFINITY);
    // Spelt out, so that the compiler cannot round it in one way forward and in another backward.
    return std::fma(product, scale, mask ? added(own_mask, q, k) : 0);
  }

  /// What dropout multiplies the weight by.
  __device__ T kept(std::int64_t head, std::int64_t q, std::int64_t k) const {
    if (!drops) return 1;
    const auto place = static_cast<std::uint64_t>((head * queries + q) * keys + k);
    return fraction<T>(random_bits(random.seed, random.offset + place)) < keep_probability ? kept_gain : 0;
  }

  Strided<4> query, key, value, mask;
  std::int64_t heads, queries, keys;
  bool causal, drops;
  T scale, keep_probability, kept_gain;
  RandomState random;
};

/// exp(score - largest). A query that has seen nothing takes off 0, since infinity less infinity is NaN.
template <class T>
__device__ T weight_of(T score, T largest) {
  return std::exp(score - (largest == -T(INFINITY) ? 0 : largest));
}

}  // namespace reel::kernels::cuda
