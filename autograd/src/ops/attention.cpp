// y = w value, where w = dropout(p), p = softmax(s) and s = scale * query key^T + mask.

#include "reel/autograd/ops/functional/attention.hpp"

#include <array>
#include <cmath>

#include "ops/checks.hpp"
#include "ops/elementwise.hpp"
#include "reel/autograd/timing.hpp"

namespace reel {

using namespace detail;

namespace {

constexpr const char* name = "scaled_dot_product_attention";

struct Settings {
  Shape batch;  ///< all the dimensions before the last two, broadcast
  bool causal;
  double scale;
  double dropout;
  RandomState random;

  Shape with(std::int64_t rows, std::int64_t columns) const {
    Shape shape = batch;
    shape.push_back(rows);
    shape.push_back(columns);
    return shape;
  }
};

std::int64_t rows_of(const Array& array) { return array.rank() < 2 ? 1 : array.size(array.rank() - 2); }
std::int64_t columns_of(const Array& array) { return array.rank() < 1 ? 1 : array.shape().back(); }
Shape batch_of(const Array& array) { return array.shape().slice(0, array.rank() - 2); }

/// As the kernels take it: [batch, heads, rows, columns].
Array in_heads(const Array& array, const Settings& settings) {
  const Shape& batch = settings.batch;
  const std::int64_t heads = batch.empty() ? 1 : batch.back();
  const std::int64_t outer = batch.empty() ? 1 : batch.slice(0, batch.size() - 1).numel();
  return reshaped(array.expand(settings.with(rows_of(array), columns_of(array))),
                  {outer, heads, rows_of(array), columns_of(array)});
}

/// Heads that were cut from one projection are joined again by a view, if the result is laid out as they are.
Array allocate_like(const Array& like, std::int64_t columns, const Settings& settings) {
  Shape shape = settings.with(rows_of(like), columns);
  if (shape.size() != 4 || like.rank() != 4) return Array::empty(shape, like.dtype(), like.device());
  Dims order = memory_order(like.shape().slice(0, 3), like.strides().slice(0, 3));
  order.push_back(3);
  return Array::empty(shape, like.dtype(), like.device()).as_strided(shape, dense_strides(shape, order), 0);
}

struct Operands {
  const Tensor &query, &key, &value, &mask;
};

kernels::Attention kernel_arguments(const Operands& operands, const Settings& settings) {
  kernels::Attention attention{in_heads(operands.query.array(), settings),
                               in_heads(operands.key.array(), settings),
                               in_heads(operands.value.array(), settings),
                               {},
                               settings.causal,
                               settings.scale,
                               settings.dropout,
                               settings.random};
  if (operands.mask.defined()) {
    Shape scores = attention.query.shape();
    scores[3] = attention.key.size(2);
    attention.mask = in_heads(operands.mask.array(), settings).expand(scores);
  }
  return attention;
}

using Gradients = std::array<Tensor, 4>;

Gradients plain_gradients(const Tensor& grad, const Operands& operands, const Settings& settings) {
  const Tensor g = widened(grad);
  const Tensor query = widened(operands.query);
  const Tensor key = widened(operands.key);
  const Tensor& mask = operands.mask;
  const std::int64_t queries = query.size(-2);
  const std::int64_t keys = key.size(-2);
  Tensor scores = matmul(query, key.transpose(-1, -2)) * settings.scale;
  if (mask.defined()) scores = mask.dtype() == bool_ ? where(mask, scores, -HUGE_VAL) : scores + mask;
  if (settings.causal)
    scores =
        scores.masked_fill(ones({queries, keys}, {.dtype = bool_, .device = g.device()}).triu(1), -HUGE_VAL);
  const Tensor is_blind = (scores == -HUGE_VAL).all(-1, keepdim);
  const Tensor p = scores.masked_fill(is_blind, 0).softmax(-1).masked_fill(is_blind, 0);

  Tensor weights = p;
  Tensor of_p = matmul(g, widened(operands.value).transpose(-1, -2));
  if (const double dropout = settings.dropout; dropout > 0) {
    const Array kept = Array::empty(settings.with(queries, keys), g.dtype(), g.device());
    kernels::backend(kept).random(kernels::Distribution::bernoulli, kept, settings.random, 1 - dropout,
                                  dropout < 1 ? 1 / (1 - dropout) : 0);
    weights = weights * Tensor(kept);
    of_p = of_p * Tensor(kept);
  }
  const Tensor of_scores = p * (of_p - (of_p * p).sum(-1, keepdim));
  return {matmul(of_scores, key) * settings.scale,
          matmul(of_scores.transpose(-1, -2), query) * settings.scale, matmul(weights.transpose(-1, -2), g),
          of_scores};
}

/// Each pass multiplies a query by the keys that it sees, and its weights by their values.
void count_products(const kernels::Attention& attention, int passes) {
  const std::int64_t queries = attention.query.size(2);
  const std::int64_t keys = attention.key.size(2);
  const std::int64_t triangle = attention.causal ? std::min(queries, keys) : 0;
  const std::int64_t pairs = triangle * (triangle + 1) / 2 + (queries - triangle) * keys;
  count_multiply_adds(attention.query.size(0) * attention.query.size(1) * pairs,
                      passes * (attention.query.size(3) + attention.value.size(3)));
}

Gradients fused_gradients(const Array& g, const Array& out, const Array& softmax, const Operands& operands,
                          const Settings& settings) {
  const auto room_for = [&](const Tensor& input) {
    return allocate_like(input.array(), input.size(-1), settings);
  };
  const Array query = room_for(operands.query);
  const Array key = room_for(operands.key);
  const Array value = room_for(operands.value);
  const kernels::Attention attention = kernel_arguments(operands, settings);
  kernels::backend(out).attention_grad(
      {in_heads(query, settings), in_heads(key, settings), in_heads(value, settings)}, in_heads(g, settings),
      in_heads(out, settings), softmax, attention);
  count_products(attention, 2);
  return {Tensor(query), Tensor(key), Tensor(value), Tensor()};
}

Settings checked_settings(const Call& call, const AttentionOptions& options) {
  const Array& query = call[0];
  const Array& key = call[1];
  const Array& value = call[2];
  require_floating(name, query.dtype());
  require_same_dtype(call, {1, 2});
  if (query.rank() < 2 || key.rank() < 2 || value.rank() < 2)
    fail("{}: the query {}, key {} and value {} must each be [..., positions, width]", name, query.shape(),
         key.shape(), value.shape());
  if (columns_of(query) != columns_of(key))
    fail("{}: the query {} and the key {} must have the same width, in the last dimension", name,
         query.shape(), key.shape());
  if (rows_of(key) != rows_of(value))
    fail("{}: the key {} and the value {} must have as many positions, in dimension -2", name, key.shape(),
         value.shape());
  if (!(options.dropout_p >= 0 && options.dropout_p <= 1))
    fail("{}: dropout_p is {}; it is a probability, from 0 to 1", name, options.dropout_p);

  const double usual_scale = 1 / std::sqrt(static_cast<double>(std::max<std::int64_t>(columns_of(query), 1)));
  Settings settings{
      broadcast_shapes(name, broadcast_shapes(name, batch_of(query), batch_of(key)), batch_of(value)),
      options.is_causal,
      options.scale.value_or(usual_scale),
      options.dropout_p,
      {}};
  const Shape scores = settings.with(rows_of(query), rows_of(key));
  if (const Array& mask = call.optional(3); mask.defined()) {
    if (mask.dtype() != bool_ && mask.dtype() != float32 && mask.dtype() != query.dtype())
      fail("{}: the attn_mask is {}; it must be bool, float32, or the query's {}", name, mask.dtype(),
           query.dtype());
    if (!broadcasts_to(mask.shape(), scores))
      fail("{}: the attn_mask {} does not broadcast to the scores, {}", name, mask.shape(), scores);
  }
  if (settings.dropout > 0)
    settings.random = default_generator().advance(static_cast<std::uint64_t>(scores.numel()));
  return settings;
}

/// Repeats each head of the keys, or values, for the run of the query's heads that it serves.
Tensor for_each_query_head(const Tensor& shared, const Tensor& query, Site site) {
  if (shared.dim() < 3 || query.dim() < 3)
    fail("{}: with enable_gqa, {} and {} must be [..., heads, positions, width]", name, query.shape(),
         shared.shape());
  const std::int64_t heads = shared.size(-3);
  if (heads == query.size(-3)) return shared;
  if (heads == 0 || query.size(-3) % heads != 0)
    fail("{}: the query's {} heads are not a multiple of the {} of the key or value", name, query.size(-3),
         heads);
  Shape repeated = shared.shape();
  repeated.insert(shared.dim() - 2, query.size(-3) / heads);
  return shared.unsqueeze(-3, site).expand(repeated, site).flatten(-4, -3, site);
}

Tensor attend(const Tensor& query, const Tensor& key, const Tensor& value, const AttentionOptions& options,
              Site site) {
  static constexpr Op op =
      listed_op("scaled_dot_product_attention",
                "dvalue = p^T @ g; with dp = g @ value^T and ds = p * (dp - sum(dp * p)), dquery = "
                "scale * ds @ key, dkey = scale * ds^T @ query");
  Call call(op, site, query, key, value, options.attn_mask);
  const Settings settings = checked_settings(call, options);
  call.tell("dropout_p", options.dropout_p);
  const kernels::Attention attention =
      kernel_arguments({call.tensor(0), call.tensor(1), call.tensor(2), call.tensor(3)}, settings);
  Array out = allocate_like(call[0], columns_of(call[2]), settings);
  Shape statistics = attention.query.shape();
  statistics[3] = 2;
  const Array softmax = call.allocate(statistics, compute_type(out.dtype()));
  call.backend().attention(in_heads(out, settings), softmax, attention);
  count_products(attention, 1);

  call.keep(softmax);
  return call.joint_result(
      std::move(out),
      [settings](const Tensor& g, const Needed& needed, const Input<0>& q, const Input<1>& k,
                 const Input<2>& v, const Input<3>& mask, const Output& y, const Kept<0>& kept) {
        const Operands operands{q, k, v, mask};
        return needs_plain_formula() || needed[3]
                   ? plain_gradients(g, operands, settings)
                   : fused_gradients(g.array(), y.array(), kept.array(), operands, settings);
      });
}

}  // namespace

Tensor scaled_dot_product_attention(const Tensor& query, const Tensor& key, const Tensor& value,
                                    const AttentionOptions& options, Site site) {
  if (!options.enable_gqa) return attend(query, key, value, options, site);
  return attend(query, for_each_query_head(key, query, site), for_each_query_head(value, query, site),
                options, site);
}

}  // namespace reel
