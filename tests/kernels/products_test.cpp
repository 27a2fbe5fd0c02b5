#include <cmath>

#include "fixture.hpp"

using namespace reel;
using namespace reel::test;
using kernels::Activation;

namespace {

Values plain_product(const Array& a, const Array& b, const Array& bias, Activation activation) {
  const std::int64_t m = a.size(1);
  const std::int64_t depth = a.size(2);
  const std::int64_t n = b.size(2);
  const Values left = values_of(a);
  const Values right = values_of(b);
  const Values shift = bias.defined() ? values_of(bias) : Values(n);
  Values out;
  for (std::int64_t row = 0; row < a.size(0) * m; ++row) {
    for (std::int64_t j = 0; j < n; ++j) {
      double sum = shift[j];
      for (std::int64_t k = 0; k < depth; ++k)
        sum += left[row * depth + k] * right[(row / m * depth + k) * n + j];
      if (activation == Activation::relu) sum = std::max(sum, 0.0);
      out.push_back(activation == Activation::tanh ? std::tanh(sum) : sum);
    }
  }
  return out;
}

Array stack_of(std::int64_t count, std::int64_t rows, std::int64_t columns, DType dtype, int form) {
  if (form == 1) return random_array({count, columns, rows}, dtype).transpose(1, 2);
  return random_array({count, rows, columns}, dtype, form == 2 ? Layout::stepped : Layout::contiguous);
}

struct ConvolutionCase {
  Shape input;
  Shape weight;
  kernels::Convolution convolution;

  Shape output() const {
    const kernels::Window& w = convolution.window;
    return {input[0], weight[0],
            (input[2] + 2 * w.padding.height - (weight[2] - 1) * w.dilation.height - 1) / w.stride.height + 1,
            (input[3] + 2 * w.padding.width - (weight[3] - 1) * w.dilation.width - 1) / w.stride.width + 1};
  }

  /// Calls `term(output element, input element, weight element)` for every product in the convolution.
  template <class Term>
  void for_each_term(const Term& term) const {
    const kernels::Window& w = convolution.window;
    const Shape out = output();
    const std::int64_t filter_size = weight[1] * weight[2] * weight[3];
    for (std::int64_t o = 0; o < out.numel(); ++o) {
      const std::int64_t filter = o / (out[2] * out[3]) % out[1];
      const std::int64_t first_channel =
          o / (out[1] * out[2] * out[3]) * input[1] + filter / (out[1] / convolution.groups) * weight[1];
      for (std::int64_t tap = 0; tap < weight[2] * weight[3]; ++tap) {
        const std::int64_t y =
            o / out[3] % out[2] * w.stride.height - w.padding.height + tap / weight[3] * w.dilation.height;
        const std::int64_t x =
            o % out[3] * w.stride.width - w.padding.width + tap % weight[3] * w.dilation.width;
        if (y < 0 || y >= input[2] || x < 0 || x >= input[3]) continue;
        for (std::int64_t c = 0; c < weight[1]; ++c) {
          term(o, ((first_channel + c) * input[2] + y) * input[3] + x,
               filter * filter_size + c * weight[2] * weight[3] + tap);
        }
      }
    }
  }
};

ConvolutionCase convolution_case(const Shape& input, const Shape& weight, Size2d stride, Size2d padding,
                                 Size2d dilation, std::int64_t groups) {
  return {input, weight, {{{weight[2], weight[3]}, stride, padding, dilation}, groups}};
}

void check_convolution(const ConvolutionCase& c, DType dtype, Layout layout) {
  CAPTURE(c.input);
  CAPTURE(c.weight);
  const Array input = random_array(c.input, dtype, layout);
  const Array weight = random_array(c.weight, dtype, layout);
  const Array bias = random_array(c.weight[0], dtype, Layout::stepped);
  const Array grad = random_array(c.output(), dtype, layout, -0.25, 0.25);
  const Values x = values_of(input);
  const Values w = values_of(weight);
  const Values g = values_of(grad);
  Values want_out = values_of(bias.unsqueeze(1).unsqueeze(2).expand(c.output()));
  Values want_input_grad(x.size());
  Values want_weight_grad(w.size());
  c.for_each_term([&](std::int64_t o, std::int64_t i, std::int64_t k) {
    want_out[o] += x[i] * w[k];
    want_input_grad[i] += g[o] * w[k];
    want_weight_grad[k] += g[o] * x[i];
  });

  const Layout dense = layout == Layout::channels_last ? layout : Layout::contiguous;
  on_each_product_path(dtype, [&] {
    const Array out = allocate(c.output(), dtype, dense);
    const Array input_grad = allocate(c.input, dtype, dense);
    const Array weight_grad = allocate(c.weight, dtype, dense);
    tested().conv2d(out, input, weight, bias, c.convolution);
    tested().conv2d_input_grad(input_grad, grad, weight, c.convolution);
    tested().conv2d_weight_grad(weight_grad, grad, input, c.convolution);
    CHECK_EQ(mismatch(out, want_out, tolerance_of(dtype)), "");
    CHECK_EQ(mismatch(input_grad, want_input_grad, tolerance_of(dtype)), "");
    CHECK_EQ(mismatch(weight_grad, want_weight_grad, tolerance_of(dtype)), "");
  });
}

}  // namespace

TEST_CASE("the matrix product equals the plain loop at odd sizes, in every transposed form") {
  const Shape sizes[] = {{1, 1, 1, 1},      {1, 7, 0, 5},     {1, 0, 3, 5},      {1, 5, 3, 2},
                         {3, 13, 17, 19},   {1, 8, 40, 64},   {1, 1, 300, 33},   {1, 131, 29, 257},
                         {1, 19, 1100, 70}, {1, 531, 11, 48}, {2, 140, 64, 144}, {2, 2, 64, 5},
                         {1, 3, 71, 1},     {1, 7, 129, 130}, {1, 16, 530, 67},  {1, 151, 9, 530},
                         {1, 7, 229, 35},   {1, 200, 300, 40}};
  int turn = 0;
  for (const Shape& size : sizes) {
    for (const auto& [a_form, b_form] : {std::pair{0, 0}, {0, 1}, {1, 0}, {1, 1}, {2, 2}}) {
      for (const DType dtype : {float32, bfloat16, turn % 2 == 0 ? float64 : float16}) {
        CAPTURE(size);
        const Array a = stack_of(size[0], size[1], size[2], dtype, a_form);
        const Array b = stack_of(size[0], size[2], size[3], dtype, b_form);
        const Array bias = turn % 4 == 0 ? Array() : random_array(size[3], dtype);
        const auto activation = static_cast<Activation>(turn % 3);
        const Values want = plain_product(a, b, bias, activation);
        on_each_product_path(dtype, [&] {
          const Array out = allocate({size[0], size[1], size[3]}, dtype);
          tested().matmul(out, a, b, bias, activation);
          CHECK_EQ(mismatch(out, want, tolerance_of(dtype)), "");
        });
      }
      ++turn;
    }
  }
}

TEST_CASE("a small product of a long sum equals the plain loop") {
  for (const std::int64_t depth : {4096, 5131}) {
    for (const auto& [a_form, b_form] : {std::pair{0, 1}, {1, 0}, {2, 2}}) {
      for (const DType dtype : {float32, float64, bfloat16}) {
        const Array a = stack_of(1, 3, depth, dtype, a_form);
        const Array b = stack_of(1, depth, 5, dtype, b_form);
        const Values want = plain_product(a, b, {}, Activation::none);
        on_each_product_path(dtype, [&] {
          const Array out = allocate({3, 5}, dtype);
          tested().matmul(out, a.select(0, 0), b.select(0, 0), {}, Activation::none);
          CHECK_EQ(mismatch(out, want, tolerance_of(dtype)), "");
        });
      }
    }
  }
}

TEST_CASE("the matrix product takes every edge of a tile, and integers") {
  on_each_target([] {
    for (std::int64_t n = 1; n <= 66; ++n) {
      const std::int64_t m = n % 15 + 1;
      for (const DType dtype : {float32, float64, int32}) {
        const Array a = random_array({1, m, 5}, dtype, Layout::contiguous, -3, 3);
        const Array b = random_array({1, 5, n}, dtype, Layout::contiguous, -3, 3);
        const Array out = allocate({1, m, n}, dtype);
        tested().matmul(out, a, b, {}, Activation::none);
        CHECK_EQ(mismatch(out, plain_product(a, b, {}, Activation::none), tolerance_of(dtype)), "");
      }
    }
  });
}

TEST_CASE("16-bit products sum in float32, wherever their operands start") {
  // Summed in 16 bits, ones would stall at 256 or 2,048.
  for (const DType dtype : {float16, bfloat16}) {
    const Array ones = random_array({1, 4, 8194}, dtype, Layout::contiguous, 1, 1);
    const Array images =
        random_array({1, 2 * 6 * 5 * 4 + 1}, dtype).as_strided({2, 6, 5, 4}, {120, 1, 24, 6}, 1);
    const Array filters = random_array({3, 6, 1, 1}, dtype);
    const Values want = plain_product(images.permute({0, 2, 3, 1}).try_view({1, 40, 6}),
                                      filters.try_view({1, 3, 6}).transpose(1, 2), {}, Activation::none);
    on_each_product_path(dtype, [&] {
      for (const std::int64_t start : {0, 1}) {
        const Array rows = ones.slice(2, start, 8192);
        const Array out = allocate({1, 4, 4}, dtype);
        tested().matmul(out, rows, rows.transpose(1, 2), {}, Activation::none);
        CHECK_EQ(mismatch(out, Values(16, 8192), 0), "");
      }
      const Array out = allocate({2, 3, 5, 4}, dtype, Layout::channels_last);
      tested().conv2d(out, images, filters, {},
                      convolution_case(images.shape(), filters.shape(), 1, 0, 1, 1).convolution);
      CHECK_EQ(mismatch(out.permute({0, 2, 3, 1}), want, tolerance_of(dtype)), "");
    });
  }
}

TEST_CASE("convolution and both its gradients equal the plain loops") {
  const ConvolutionCase cases[] = {
      convolution_case({9, 1, 28, 28}, {32, 1, 3, 3}, 1, 1, 1, 1),
      convolution_case({3, 35, 9, 11}, {70, 35, 3, 3}, 1, 1, 1, 1),
      convolution_case({2, 6, 14, 11}, {9, 2, 3, 2}, {2, 3}, {1, 2}, {2, 1}, 3),
      convolution_case({2, 5, 13, 16}, {10, 1, 2, 4}, {3, 2}, {0, 3}, {1, 3}, 5),
      convolution_case({1, 3, 15, 10}, {4, 3, 3, 1}, {6, 4}, {4, 0}, {4, 2}, 1),
      convolution_case({3, 12, 9, 8}, {20, 6, 3, 3}, 2, 1, 1, 2),
      convolution_case({5, 16, 4, 7}, {24, 16, 1, 1}, 1, 0, 1, 1),
      convolution_case({2, 130, 3, 4}, {7, 130, 3, 4}, 1, {1, 0}, 1, 1),
      convolution_case({1, 2, 2, 509}, {3, 2, 1, 5}, 1, {0, 2}, 1, 1),
      convolution_case({2, 2, 1, 1}, {3, 2, 1, 1}, 5, 3, 1, 1),
      convolution_case({0, 2, 5, 5}, {3, 2, 3, 3}, 1, 1, 1, 1),
      // Depthwise.
      convolution_case({3, 75, 13, 11}, {75, 1, 3, 3}, 1, 1, 1, 75),
      convolution_case({2, 16, 9, 12}, {16, 1, 5, 2}, {2, 3}, {2, 0}, {1, 2}, 16),
      convolution_case({1, 3, 1, 2}, {3, 1, 1, 3}, {4, 1}, {2, 1}, 1, 3),
      // Taps that meet only padding.
      convolution_case({20, 9, 1, 1}, {7, 9, 3, 3}, 1, 1, 1, 1),
      convolution_case({3, 4, 2, 2}, {6, 2, 3, 5}, 2, {1, 2}, 1, 2),
      convolution_case({2, 3, 2, 5}, {4, 3, 3, 2}, {1, 9}, {4, 2}, {4, 5}, 1),
      // Enough tiles, in whole vectors of channels, for Winograd's method.
      convolution_case({3, 16, 9, 11}, {32, 16, 3, 3}, 1, 1, 1, 1),
      convolution_case({1, 80, 16, 20}, {16, 80, 3, 3}, 1, {0, 2}, 1, 1),
      convolution_case({1, 16, 2, 141}, {80, 16, 3, 3}, 1, {1, 3}, 1, 1),
      convolution_case({35, 16, 2, 4}, {16, 16, 7, 3}, 1, {3, 1}, 1, 1),
      convolution_case({6, 16, 14, 14}, {16, 16, 3, 3}, 1, 1, 1, 1),
      // Few pixels.
      convolution_case({1, 70, 2, 2}, {37, 70, 3, 3}, 1, 1, 1, 1),
      convolution_case({1, 130, 7, 8}, {42, 65, 3, 3}, 2, 1, 1, 2),
      convolution_case({1, 64, 1, 1}, {3, 64, 1, 1}, 3, 1, 1, 1),
  };
  for (const ConvolutionCase& c : cases) {
    check_convolution(c, float32, Layout::channels_last);
    check_convolution(c, float32, Layout::contiguous);
    check_convolution(c, float64, Layout::stepped);
    if (c.input[0] == 1) check_convolution(c, float64, Layout::channels_last);
    check_convolution(c, bfloat16, Layout::channels_last);
    check_convolution(c, bfloat16, Layout::stepped);
    check_convolution(c, float16, Layout::contiguous);
  }
}
