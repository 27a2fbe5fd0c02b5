#pragma once

#include <cstdint>
#include <optional>

#include "reel/nn/linear.hpp"
#include "reel/nn/module.hpp"

namespace reel::nn {

/// The options of MultiheadAttention.
struct MultiheadAttentionOptions {
  /// In training mode, on the attention weights.
  double dropout = 0;
  /// Of the projections.
  bool bias = true;
  /// Appends a learned key and value to each sequence.
  bool add_bias_kv = false;
  /// Appends a key and a value of zeros.
  bool add_zero_attn = false;
  /// The features of the keys and of the values; `embed_dim` when left out.
  std::optional<std::int64_t> kdim = {};
  std::optional<std::int64_t> vdim = {};
  bool batch_first = false;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// The options of one call of MultiheadAttention. A mask holds floats that are added to the scores, or bools
/// that are true where attention is forbidden: the opposite of `scaled_dot_product_attention`'s.
struct MultiheadAttentionCallOptions {
  /// [batch, keys]
  Tensor key_padding_mask = {};
  /// Also gives the attention weights, whose memory grows with queries * keys. PyTorch's default is true.
  bool need_weights = false;
  /// [queries, keys], or [batch * num_heads, queries, keys].
  Tensor attn_mask = {};
  /// Averages the weights over the heads.
  bool average_attn_weights = true;
  /// Query i attends to the keys up to and with i. It needs no mask; with one, both apply.
  bool is_causal = false;
};

/// What MultiheadAttention gives.
struct MultiheadAttentionResult {
  /// Of the query's shape.
  Tensor output;
  /// [batch, queries, keys], or [batch, num_heads, queries, keys]; undefined without `need_weights`.
  Tensor weights;
};

/// Projects queries, keys and values, lets each head attend with its share of the features, and projects the
/// result. Each input is [time, batch, features], or [batch, time, features] with `batch_first`, or one
/// sequence [time, features].
class MultiheadAttention : public Module {
 public:
  MultiheadAttention(std::int64_t embed_dim, std::int64_t num_heads,
                     const MultiheadAttentionOptions& options = {}, Site site = {});

  // Each is undefined where the options leave it out.
  Tensor& in_proj_weight;  ///< [3 * embed_dim, embed_dim]; when kdim or vdim differs, these three instead:
  Tensor& q_proj_weight;   ///< [embed_dim, embed_dim]
  Tensor& k_proj_weight;   ///< [embed_dim, kdim]
  Tensor& v_proj_weight;   ///< [embed_dim, vdim]
  Tensor& in_proj_bias;    ///< [3 * embed_dim]
  Tensor& bias_k;          ///< [1, 1, embed_dim]
  Tensor& bias_v;          ///< the same
  Linear& out_proj;

  // The constructor's arguments.
  std::int64_t embed_dim() const { return embed_dim_; }
  std::int64_t num_heads() const { return num_heads_; }
  /// As they were given.
  const MultiheadAttentionOptions& options() const { return options_; }
  /// Draws the weights anew as PyTorch does, and zeroes the projections' biases.
  void reset_parameters(Site site = {});

  using Module::operator();
  /// `auto [output, weights] = attention(query, key, value, {.need_weights = true});`
  MultiheadAttentionResult operator()(const Tensor& query, const Tensor& key, const Tensor& value,
                                      const MultiheadAttentionCallOptions& options = {}, Site site = {});
  /// The output of x attending to itself.
  Tensor forward(const Tensor& x) override;

 protected:
  /// The call without its hooks, for a derived class's `forward`.
  MultiheadAttentionResult attend(const Tensor& query, const Tensor& key, const Tensor& value,
                                  const MultiheadAttentionCallOptions& options);

 private:
  std::int64_t embed_dim_;
  std::int64_t num_heads_;
  MultiheadAttentionOptions options_;
};

}  // namespace reel::nn
