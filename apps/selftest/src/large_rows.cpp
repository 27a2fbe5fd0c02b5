// Sizes at which a GPU takes other paths: several blocks and tiles, vector loads, and tensor cores. No row
// has a kink after a sum, where a difference in rounding would change a gradient outright.

#include "reel/autograd/recurrent.hpp"
#include "rows.hpp"

namespace reel::selftest {
namespace {

/// So many indices below `bound`, with repeats.
Tensor indices(const std::vector<Tensor>& x, std::int64_t count, std::int64_t bound) {
  return arange(count, beside(x)) * 7 % bound;
}

}  // namespace

std::vector<OpCase> large_rows() {
  using kernels::Cell;
  // clang-format off
  return {
      ROW(({70, 259}, {259}), gelu(x[0] * x[1]) + x[0].t().flip({0}).t()),
      ROW(({4099}), x[0][Slice(1)].tanh() * x[0][Slice(0, -1)]),
      ROW(({70, 259}), x[0].sum(0) + x[0].sum(1, keepdim) + x[0].mean() + x[0].var(0)),
      ROW(({2, 3000}), x[0].cumsum(1) / 32 + x[0].sort(1).values),
      ROW(({9, 1100}), x[0].log_softmax(1) + x[0].softmax(0)),
      ROW(({300, 65}), cross_entropy(x[0], indices(x, 300, 65), {.reduction = Reduction::sum})),
      ROW(({65, 48}), embedding(indices(x, 600, 65), x[0])),

      ROW(({128, 64}, {96, 64}, {96}), linear(x[0], x[1], x[2])),
      ROW(({3, 67, 45}, {3, 71, 45}), matmul(x[0], x[1].transpose(1, 2))),
      ROW(({2, 16, 8, 8}, {16, 16, 3, 3}, {16}), conv2d(last(x[0]), last(x[1]), x[2], {.padding = 1})),
      ROW(({2, 3, 19, 17}, {10, 3, 5, 5}), conv2d(x[0], x[1], {}, {.stride = 2, .padding = 2})),
      ROW(({2, 16, 9, 9}, {16, 1, 3, 3}), conv2d(last(x[0]), x[1], {}, {.groups = 16})),
      ROW(({2, 8, 5, 5}, {8, 8, 4, 4}), conv_transpose2d(last(x[0]), x[1], {}, {.stride = 2, .padding = 1})),
      ROW(({4, 16, 13, 13}), max_pool2d(last(x[0]), 3, {.stride = 2}) + avg_pool2d(x[0], 2)),
      ROW(({4, 16, 12, 12}), autograd::grad(max_pool2d(x[0], 2).pow(2).sum(), x[0], {.create_graph = true})),

      ROW(({8, 32, 7, 7}, {32}, {32}), batch_norm(last(x[0]), {}, {}, {.weight = x[1], .bias = x[2], .training = true})),
      ROW(({4, 16, 9, 9}, {16}, {16}), group_norm(x[0], 4, {x[1], x[2]})),
      ROW(({40, 384}, {384}, {384}), layer_norm(x[0], 384, {x[1], x[2]})),
      ROW(({1, 2, 130, 32}, {1, 2, 130, 32}, {1, 2, 130, 32}), scaled_dot_product_attention(x[0], x[1], x[2], {.is_causal = true})),
      ROW(({1, 1, 70, 64}, {1, 1, 66, 64}), scaled_dot_product_attention(seeded(x[0]), x[1], x[1], {.attn_mask = x[1].detach().narrow(3, 0, 1).transpose(2, 3), .dropout_p = 0.25})),
      ROW(({1, 1, 66, 128}, {1, 1, 66, 128}, {1, 1, 66, 128}), scaled_dot_product_attention(x[0], x[1], x[2], {.is_causal = true})),
      ROW(({6, 16, 24}, {128, 24}, {128, 32}), detail::recurrent_layer(Cell::lstm, x[0], {x[1] / 4, x[2] / 4}).steps),
      ROW(({6, 16, 24}, {96, 24}, {96, 32}), detail::recurrent_layer(Cell::gru, x[0], {x[1] / 4, x[2] / 4}).steps),
  };
  // clang-format on
}

}  // namespace reel::selftest
