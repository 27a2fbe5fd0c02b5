#include "reel/kernels/runtime.hpp"

#include <limits>

#include "fixture.hpp"
#include "reel/kernels/bf16_stand_in.hpp"
#include "support/errors.hpp"

using namespace reel;
using namespace reel::test;

namespace {

void check_on_any_threads(const std::function<std::vector<Array>()>& compute) {
  const auto values_on = [&](int threads) {
    set_num_threads(threads);
    CHECK_EQ(get_num_threads(), threads);
    std::vector<Values> values;
    for (const Array& result : compute()) values.push_back(values_of(result));
    return values;
  };
  const int before = get_num_threads();
  const std::vector<Values> alone = values_on(1);
  CHECK(values_on(2) == alone);
  CHECK(values_on(5) == alone);
  set_num_threads(before);
}

}  // namespace

TEST_CASE("results have the same bits on any number of threads") {
  const Array images = random_array({16, 9, 20, 20}, float32, Layout::channels_last);
  const Array grad = random_array({16, 24, 20, 20}, float32, Layout::channels_last);
  const Array matrix = random_array({300, 700}, float32);
  check_on_any_threads([&] {
    std::vector results{allocate({24, 9, 3, 3}, float32), allocate({300, 300}, float32),
                        allocate({1, 1}, float32), allocate(24, float32), allocate(24, float32)};
    tested().conv2d_weight_grad(results[0], grad, images, {{.size = 3, .padding = 1}});
    tested().matmul(results[1], matrix, matrix.transpose(0, 1), {}, kernels::Activation::none);
    tested().reduce(kernels::Reduction::sum, results[2], matrix);
    tested().channel_moments(results[3], results[4], grad);
    return results;
  });
}

TEST_CASE("products have the same bits however the threads cut them") {
  for (const auto& [dtype, in_pairs] : {std::pair{float32, false}, {bfloat16, false}, {bfloat16, true}}) {
    kernels::use_bf16_stand_in(in_pairs);
    for (const Shape& size : {Shape{7, 300, 900}, {50, 70, 130}, {200, 530, 90}, {601, 33, 65}}) {
      CAPTURE(size);
      const Array a = random_array({size[1], size[0]}, dtype).transpose(0, 1);
      const Array b = random_array({size[1], size[2]}, dtype);
      const Array rows = kernels::as_dense(a, dtype);
      const Array columns = kernels::as_dense(b.transpose(0, 1), dtype).transpose(0, 1);
      check_on_any_threads([&] {
        std::vector results{allocate({size[0], size[2]}, a.dtype()), allocate({size[0], size[2]}, a.dtype())};
        tested().matmul(results[0], a, b, {}, kernels::Activation::none);
        tested().matmul(results[1], rows, columns, {}, kernels::Activation::tanh);
        return results;
      });
    }
  }
  kernels::use_bf16_stand_in(false);
}

TEST_CASE("Winograd's method has the same bits on any number of threads") {
  const Array images = random_array({9, 16, 14, 14}, float32, Layout::channels_last);
  const Array grad = random_array({9, 32, 14, 14}, float32, Layout::channels_last);
  const Array weight = random_array({32, 16, 3, 3}, float32);
  const kernels::Convolution same{{.size = 3, .padding = 1}};
  check_on_any_threads([&] {
    std::vector results{Array::empty_like(grad), Array::empty_like(images), Array::empty_like(weight)};
    tested().conv2d(results[0], images, weight, {}, same);
    tested().conv2d_input_grad(results[1], grad, weight, same);
    tested().conv2d_weight_grad(results[2], grad, images, same);
    return results;
  });
}

TEST_CASE("a kernel that flushes subnormal numbers leaves the caller's mode as it was") {
  const Array a = random_array({200, 200}, float32);
  tested().matmul(allocate({200, 200}, float32), a, a, {}, kernels::Activation::none);
  const volatile float smallest_normal = std::numeric_limits<float>::min();
  CHECK_GT(static_cast<double>(smallest_normal / 4), 0);
}

TEST_CASE("settings that cannot be met are refused") {
  CHECK_REFUSED(set_num_threads(0), "set_num_threads", "1 or more");
  CHECK_REFUSED(set_simd_target("mmx"), "'mmx'", simd_targets().front().c_str());
  CHECK_REFUSED(kernels::backend(Device::cuda()), "cuda:0", "no CUDA back end");
}
