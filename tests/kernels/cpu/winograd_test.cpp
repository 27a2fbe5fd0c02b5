// What is special to the CPU's large 3 x 3 convolutions. products_test.cpp compares them with the plain
// loops.

#include "fixture.hpp"

using namespace reel;
using namespace reel::test;

namespace {

constexpr kernels::Convolution same{{.size = 3, .padding = 1}};

/// The result, and the gradients of the input and of the weight.
std::vector<Array> all_passes(const Array& input, const Array& weight, const Array& grad, DType dtype) {
  const Array x = kernels::as_dtype(input, dtype);
  const Array w = kernels::as_dtype(weight, dtype);
  const Array g = kernels::as_dtype(grad, dtype);
  std::vector results{Array::empty_like(g), Array::empty_like(x), Array::empty_like(w)};
  tested().conv2d(results[0], x, w, {}, same);
  tested().conv2d_input_grad(results[1], g, w, same);
  tested().conv2d_weight_grad(results[2], g, x, same);
  return results;
}

}  // namespace

TEST_CASE("Winograd's method is exact on small integers, up to its most channels") {
  for (const auto& [inputs, outputs] : {std::pair{512, 16}, {16, 512}, {80, 144}}) {
    const auto integers = [](const Shape& shape) {
      return random_array(shape, int32, Layout::channels_last, -3, 3);
    };
    const Array x = integers({1, inputs, 4, 66});
    const Array w = integers({outputs, inputs, 3, 3});
    const Array g = integers({1, outputs, 4, 66});
    const std::vector<Array> want = all_passes(x, w, g, float64);  // which takes the plain sum
    on_each_target([&] {
      const std::vector<Array> got = all_passes(x, w, g, float32);
      for (int pass = 0; pass < 3; ++pass) CHECK_EQ(mismatch(got[pass], values_of(want[pass]), 0), "");
    });
  }
}

TEST_CASE("what a causal mask hides reaches neither the result nor the input's gradient") {
  const Shape shape{2, 16, 16, 16};
  const Array weight = random_array({16, 16, 3, 3}, float32);
  tested().fill(weight.slice(2, 2, 1), 0);
  const Array x = random_array(shape, float32);
  const Array changed = kernels::copy_of(x, float32);
  const Array grad = random_array(shape, float32);
  for (const std::int64_t future : {9, 8}) {
    tested().fill(changed.slice(2, future, 16 - future), 1e6);
    tested().fill(grad.slice(2, future, 16 - future), 0);
    const std::vector<Array> before = all_passes(x, weight, grad, float32);
    const std::vector<Array> after = all_passes(changed, weight, grad, float32);
    CHECK_EQ(mismatch(after[0].slice(2, 0, future), values_of(before[0].slice(2, 0, future)), 0), "");
    const Array to_future = before[1].slice(2, future, 16 - future);
    CHECK_EQ(mismatch(to_future, Values(to_future.numel()), 0), "");
  }
}
