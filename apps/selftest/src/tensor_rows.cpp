#include <cmath>

#include "reel/autograd/sparse.hpp"
#include "rows.hpp"

namespace reel::selftest {
namespace {

/// A copy of x after `write` has changed it.
template <class Write>
Tensor after(const Tensor& x, const Write& write) {
  Tensor copy = x.clone();
  write(copy);
  return copy;
}

/// Reads a view that was made before its base was written.
Tensor stale_view(const Tensor& x, const Tensor& y) {
  const Tensor base = x.t().clone();
  const Tensor view = base[1].expand({3, -1});
  base[{Slice(), 0}].mul_(y);
  return view * view;
}

}  // namespace

std::vector<OpCase> tensor_rows() {
  // clang-format off
  return {
      ROW(({2, 3}, {3}), x[0] + x[1]),
      ROW(({2, 1}, {3}), add(x[0], x[1], 2.5)),
      ROW(({2, 3}, {}), x[0] - x[1]),
      ROW(({3}, {2, 3}), sub(x[0], x[1], 3)),
      ROW(({2, 1, 3}, {2, 1}), x[0] * x[1]),
      ROW(({3}), x[0] * x[0] * 2),
      ROW(({2, 3}, {3}), x[0] / positive(x[1])),
      ROW(({3}), 2 / positive(x[0])),
      ROW(({2, 3}, {3}), pow(positive(x[0]), x[1])),
      ROW(({3}), x[0].pow(2) + x[0].pow(3) + x[0].pow(0) + x[0].pow(1)),
      ROW(({3}), positive(x[0]).pow(0.5) + positive(x[0]).pow(-0.5) + pow(2, x[0])),
      ROW(({3}), -x[0]),
      ROW(({5}), abs(x[0])),
      ROW(({5}), sign(x[0])),
      ROW(({3}), exp(x[0])),
      ROW(({3}), log(positive(x[0]))),
      ROW(({3}), sqrt(positive(x[0]))),
      ROW(({3}), rsqrt(positive(x[0]))),
      ROW(({3}), tanh(x[0])),
      ROW(({3}), sigmoid(x[0])),
      ROW(({7}), relu(x[0])),
      ROW(({2, 3}, {3}), where(x[0] > 0, x[0], x[1])),
      ROW(({3}), x[0].square() + positive(x[0]).reciprocal() + positive(x[0]).pow(-1) + positive(x[0]).pow(1.7)),
      ROW(({2, 3}, {3}), div(x[0], x[1], Rounding::trunc) + floor_divide(x[0], x[1])),
      ROW(({2, 3}, {3}), x[0] % x[1] + fmod(3 * x[0], x[1])),
      ROW(({2, 3}, {3}, {2, 1}), lerp(x[0], x[1], x[2]) + x[0].lerp(x[1], 0.7)),
      ROW(({2, 3}, {3}, {2, 1}), addcmul(x[0], x[1], x[2], 0.5)),
      ROW(({2, 3}, {3}, {2, 1}), addcdiv(x[0], x[1], positive(x[2]), -2)),
      ROW(({3}), expm1(x[0]) + log1p(positive(x[0])) + log2(positive(x[0])) + log10(positive(x[0]))),
      ROW(({3}), sin(x[0]) + cos(2 * x[0]) + tan(x[0] / 3) + atan(x[0]) + erf(x[0])),
      ROW(({2, 3}, {3}), atan2(x[0], x[1])),
      ROW(({4}), floor(x[0]) + ceil(x[0]) + trunc(x[0]) + round(x[0])),
      ROW(({2, 3}, {}), x[0].masked_fill(tensor({true, false, true}, beside(x)), x[1])),
      ROW(({2, 3}, {3}), maximum(x[0], x[1]) + 2 * minimum(x[0], x[1])),
      ROW(({3, 4}, {4}, {3, 1}), clamp(x[0], x[1], x[2] + 0.5)),
      ROW(({3, 4}, {4}), x[0].clamp_min(x[1]) + 2 * x[0].clamp({}, x[1])),
      ROW(({9}), x[0].clamp(-0.5, 0.5) + 2 * x[0].clamp_min(0.1) + 3 * x[0].clamp_max(0.2)),
      ROW(({3}), nan_to_num(x[0] + tensor({0.0, double{NAN}, HUGE_VAL}, like(x)), {.posinf = 5})),

      ROW(({2, 3}), x[0].clone()),
      ROW(({2, 3}), x[0].t().contiguous()),
      ROW(({2, 1, 2, 2}), last(x[0])),
      ROW(({3}), (x[0] * 0).to(float32).to(float64) + x[0]),
      ROW(({2, 3}, {3}), x[0].clone().copy_(x[1])),
      ROW(({2, 3}, {}), x[0].clone().fill_(x[1])),
      ROW(({3}), seeded(x[0].clone()).uniform_() * x[0]),
      ROW(({3}), seeded(x[0].clone()).normal_() * x[0]),
      ROW(({3}), seeded(x[0].clone()).bernoulli_() * x[0]),
      ROW(({3}), bernoulli(seeded(x[0]).sigmoid()) * x[0]),

      ROW(({6}), x[0].view({-1, 2})),
      ROW(({2, 3}), x[0].t().reshape({2, 3})),
      ROW(({2, 3, 2}), x[0].flatten(1)),
      ROW(({1, 3, 1}), x[0].squeeze().unsqueeze(-1)),
      ROW(({2, 3, 4}), x[0].permute({2, 0, 1})),
      ROW(({2, 3, 4}), x[0].transpose(0, -1)),
      ROW(({3, 1}), x[0].expand({2, 3, 2})),
      ROW(({3, 4}), x[0].select(1, -1)),
      ROW(({3, 4}), x[0].narrow(1, 1, 2)),
      ROW(({4, 6}), x[0][{Slice(1, 3), Slice{.start = 1, .step = 2}}]),
      ROW(({3, 4}), x[0].index_select(1, tensor({3, 0, 3}, beside(x)))),
      ROW(({3, 2}, {4, 2}), x[0].index_add(0, tensor({2, 0, 2, 2}, beside(x)), x[1], 1.5)),
      ROW(({4}, {3, 5}), sparse::mm(sparse_coo_tensor(tensor({{1, 0, 1, 3}, {2, 0, 2, 1}}, beside(x)), x[0]), x[1])),

      ROW(({3, 2}, {2, 2}), x[0].index_copy(0, tensor({2, 0}, beside(x)), x[1])),
      ROW(({3, 4}), x[0].gather(1, tensor({{3, 3, 0}, {1, 2, 1}}, beside(x)))),
      ROW(({3, 3}, {3, 3}), x[0].scatter(0, tensor({{2, 0}, {1, 2}}, beside(x)), x[1])),
      ROW(({3, 2}, {2, 2}), x[0].scatter_add(0, tensor({{2, 0}, {2, 0}}, beside(x)), x[1])),
      ROW(({3, 2}), x[0].masked_select(tensor({{true}, {false}, {true}}, beside(x)))),
      ROW(({3, 2, 4}), x[0][{tensor({{0}, {-1}}, beside(x)), Slice(), tensor({1, 1, 3}, beside(x))}]),
      ROW(({3, 2, 4}, {2}), after(x[0], [&](const Tensor& y) { y[{tensor({0, 2}, beside(x)), Slice(), tensor({1, 3}, beside(x))}] = x[1]; })),
      ROW(({3, 4}, {}), after(x[0], [&](const Tensor& y) { y[y > 0] *= x[1]; })),
      ROW(({3, 2, 4}), x[0].diagonal(1, 0, 2) * x[0].unflatten(2, {2, -1}).movedim(0, -1).sum({1, 2})),
      ROW(({2, 3}, {2, 1}), cat({x[0], x[1], x[0]}, -1)),
      ROW(({2, 3}, {2, 3}), stack({x[0], x[1], x[0]}, 1)),
      ROW(({2, 5}), x[0].split({1, 2, 2}, 1)[1] * x[0].chunk(2, 1)[1]),
      ROW(({3, 2}), x[0].unbind()[2]),
      ROW(({2, 3}), x[0].flip({0, 1}) * x[0].roll({1, -1}, {0, 1}) + x[0].roll(2)),
      ROW(({2, 1}), x[0].repeat({2, 3, 2})),
      ROW(({2, 3, 4}), x[0].tril(1) + 2 * x[0].triu(-1)),

      ROW(({2, 3}, {3}), x[0].clone().mul_(x[1]).tanh_()),
      ROW(({2, 3}, {3}), after(x[0], [&](const Tensor& y) { y[1] = x[1] * x[1]; })),
      ROW(({3, 4}, {2}), after(x[0], [&](const Tensor& y) { y.t()[{Slice{.step = 2}, 1}].div_(positive(x[1])); })),
      ROW(({2, 3}, {3}), stale_view(x[0], x[1])),

      ROW(({2, 3, 2}), x[0].sum()),
      ROW(({2, 3, 2}), x[0].sum({0, -1})),
      ROW(({2, 3, 2}), x[0].sum_to_size({3, 1})),
      ROW(({2, 3, 2}), x[0].mean()),
      ROW(({2, 3, 2}), x[0].mean({2, 1})),
      ROW(({2, 3, 2}), x[0].mean(-2, keepdim)),
      ROW(({2, 3, 2}), x[0].prod({0, 2})),
      ROW(({2, 4}), x[0].masked_fill(tensor({true, false, false, false}, beside(x)), 0).prod(1)),
      ROW(({2, 3}), x[0].cumsum(1) + x[0].logsumexp(0)),
      ROW(({2, 3}), (x[0] + tensor({0.0F, NAN, 0.0F}, like(x))).nanmean(1) + x[0].masked_mean(tensor({{1}, {0}}, beside(x)), 1)),
      ROW(({2, 3, 2}), x[0].var({0, 1}) + x[0].std({1, 0}, {.correction = 0})),
      ROW(({2, 3}), x[0].norm() + x[0].norm(1) + x[0].norm(0) + x[0].norm(HUGE_VAL) + x[0].norm(3, 1) + x[0].norm(-1.5, 1)),
      ROW(({2, 3, 2}), x[0].amax({0, 2}) * x[0].min()),
      ROW(({3, 3}), x[0].max(1).values * x[0].min(0, keepdim).values),
      ROW(({4, 2}), x[0].sort(0, true).values.narrow(0, 1, 2) * x[0].topk(2, 0, false).values),
      ROW(({2, 3, 2}), x[0].softmax(1)),
      ROW(({2, 3}), x[0].log_softmax(-1)),

      ROW(({2, 3}, {3, 4}), matmul(x[0], x[1])),
      ROW(({3}, {3}), matmul(x[0], x[1])),
      ROW(({3}, {3, 2}), matmul(x[0], x[1])),
      ROW(({3}, {2, 3, 2}), matmul(x[0], x[1])),
      ROW(({2, 2, 3}, {3}), matmul(x[0], x[1])),
      ROW(({2, 2, 3}, {3, 2}), matmul(x[0], x[1])),
      ROW(({2, 1, 2, 3}, {3, 3, 1}), matmul(x[0], x[1])),
      ROW(({2, 3, 3}, {1, 3, 2}, {2}), einsum("...ii,...ij,k->j...k", {x[0], x[1], x[2]})),
      ROW(({2}, {3}), outer(x[0], x[1]).mv(x[1]).dot(x[0])),
  };
  // clang-format on
}

}  // namespace reel::selftest
