#pragma once

#include <optional>

#include "reel/autograd/tensor.hpp"

namespace reel {

/// The options of scaled_dot_product_attention.
struct AttentionOptions {
  /// Broadcasts to [..., queries, keys]: floats that are added to the scores, or bools that are true where a
  /// query may attend.
  Tensor attn_mask = {};
  double dropout_p = 0;
  /// Query i attends to the keys up to and with i. With a mask, both apply.
  bool is_causal = false;
  /// 1 / sqrt(width) when left out.
  std::optional<double> scale = {};
  /// Lets the keys and values have fewer heads, in dimension -3, each serving a run of the query's.
  bool enable_gqa = false;
};

/// softmax(scale * query key^T + mask) value, for a query [..., queries, width], a key [..., keys, width] and
/// a value [..., keys, value width]. A query that may attend to nothing gives zeros.
///
/// It works in tiles, so its memory grows linearly with the sequence. A second derivative, or a mask that
/// requires grad, holds all the scores at once.
Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options = {}, Site site = {});

}  // namespace reel
