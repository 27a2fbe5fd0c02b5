#include <cmath>
#include <thread>

#include "emulator/emulator.hpp"
#include "fixture.hpp"
#include "reel/kernels/cuda.hpp"
#include "stand_ins.hpp"

using namespace reel;
using namespace reel::test;
using kernels::Activation;

namespace {

Array product(const Array& a, const Array& b, DType dtype, const Array& bias = {},
              Activation activation = Activation::none) {
  Shape shape = a.shape();
  shape[a.rank() - 1] = b.shape().back();
  Array out = Array::empty(shape, dtype, a.device());
  kernels::backend(out).matmul(out, a, b, bias, activation);
  return out;
}

struct Cost {
  std::int64_t products;
  std::int64_t copies;
};

void check_product(const Array& a, const Array& b, Cost cost) {
  CAPTURE(a.strides());
  CAPTURE(b.strides());
  const Cost before{emulator::library_calls().products, emulator::calls("launch")};
  const Array out = product(a, b, float32);
  CHECK_EQ(emulator::library_calls().products - before.products, cost.products);
  CHECK_EQ(emulator::calls("launch") - before.copies, cost.copies);
  CHECK_EQ(mismatch(out, values_of(product(download(a), download(b), float32)), tolerance_of(float32)), "");
}

Array floats(const Shape& shape, Layout layout = Layout::contiguous) {
  return random_array(shape, float32, layout);
}

}  // namespace

TEST_CASE("cuBLAS reads transposed, sliced and broadcast matrices where they lie") {
  check_product(floats({5, 3}).transpose(0, 1), floats({4, 5}).transpose(0, 1), {1, 0});
  check_product(floats({7, 9}).slice(0, 1, 3, 2).slice(1, 3, 5), floats({5, 4}), {1, 0});
  check_product(floats({2, 3, 4, 5}), floats({5, 6}).expand({2, 3, 5, 6}), {1, 0});
  check_product(floats({1, 5}, Layout::stepped), floats({5, 1}, Layout::stepped), {1, 0});
  check_product(floats(5).expand({1, 5}), floats({5, 1}).as_strided({5, 1}, {1, 0}, 0), {1, 0});
  check_product(floats({2, 1, 3, 1, 4, 5}), floats({2, 1, 3, 1, 5, 2}), {1, 0});
  // Heads that are cut from rows, as in attention, take a call for each.
  check_product(floats({9, 4, 3, 5}).transpose(1, 2), floats({9, 4, 3, 5}).permute({0, 2, 3, 1}), {3, 0});
  check_product(floats({2, 1, 4, 3, 5}).expand({2, 3, 4, 3, 5}), floats({3, 1, 5, 2}).expand({2, 3, 4, 5, 2}),
                {6, 0});
}

TEST_CASE("matrices that cuBLAS cannot read, or only in many calls, are copied once") {
  check_product(floats({3, 5}, Layout::stepped).expand({4, 3, 5}), floats({4, 5, 2}), {1, 1});
  check_product(floats({1, 5}).expand({3, 5}), floats({5, 1}).expand({5, 2}), {1, 2});
  check_product(floats(9).as_strided({4, 5}, {1, 1}, 0), floats({5, 2}), {1, 1});
  check_product(floats({10, 1, 3, 5}).expand({10, 11, 3, 5}), floats({10, 11, 5, 2}), {1, 1});
}

TEST_CASE("a bias takes no kernel of its own, and a plan serves all that are aligned alike") {
  const Array memory = random_array(4096, float16);
  const Array b = random_array({11, 7}, float16);
  const auto plans_for = [&](std::int64_t a_offset, std::int64_t bias_offset) {
    const Array a = memory.as_strided({6, 11}, {11, 1}, a_offset);
    const Array bias = memory.slice(0, bias_offset, 7);
    const std::int64_t launches = emulator::calls("launch");
    const std::int64_t plans = emulator::calls("cublasLtHeuristic");
    const Array out = product(a, b, float16, bias);
    CHECK_EQ(emulator::calls("launch"), launches);
    CHECK_EQ(mismatch(out, values_of(product(download(a), download(b), float16, download(bias))),
                      tolerance_of(float16)),
             "");
    return emulator::calls("cublasLtHeuristic") - plans;
  };
  CHECK_EQ(plans_for(0, 1024), 1);
  CHECK_EQ(plans_for(128, 2048), 0);
  CHECK_EQ(plans_for(129, 2048), 1);
  CHECK_EQ(plans_for(128, 2049), 1);
}

TEST_CASE("a 16-bit product is rounded once, after its bias and activation") {
  // 2049 and 257 are the first integers that the two types lack.
  for (const auto& [dtype, large] : {std::pair{float16, 2048.0}, {bfloat16, 256.0}}) {
    const Array a = array_of({large, 1}, {1, 2}, dtype);
    const Array b = array_of({1, 1}, {2, 1}, dtype);
    const Array bias = array_of({-large}, 1, dtype);
    CHECK_EQ(mismatch(product(a, b, dtype, bias), {1}, 0), "");
    CHECK_EQ(mismatch(product(a, b, dtype, bias, Activation::relu), {1}, 0), "");
    CHECK_EQ(mismatch(product(a, b, dtype, bias, Activation::tanh), {std::tanh(1)}, tolerance_of(dtype)), "");
    CHECK_EQ(mismatch(product(a, b, dtype, array_of({-large - 1}, 1, float32)), {0}, 0), "");
    CHECK_EQ(mismatch(product(a, b, float32), {large + 1}, 0), "");
    CHECK_EQ(mismatch(product(a, array_of({1, 1}, {2, 1}, float32), dtype, bias), {1}, 0), "");
  }
}

TEST_CASE("a product keeps NaN through its ReLU, and integers wrap") {
  const Array ones = array_of({1}, {1, 1}, float32);
  CHECK_EQ(mismatch(product(array_of({NAN, -1}, {2, 1}, float32), ones, float32, {}, Activation::relu),
                    {NAN, 0}, 0),
           "");
  for (const DType dtype : {uint8, int8, int32, int64}) {
    const Array a = random_array({2, 1, 4, 5}, dtype, Layout::stepped, 0, 100).expand({2, 3, 4, 5});
    const Array b = random_array({2, 3, 5, 2}, dtype, Layout::reversed, 0, 100);
    const Array bias = random_array(2, dtype, Layout::stepped, 0, 100);
    CHECK_EQ(mismatch(product(a, b, dtype, bias),
                      values_of(product(download(a), download(b), dtype, download(bias))), 0),
             "");
    CHECK_EQ(mismatch(product(a.slice(3, 0, 0), b.slice(2, 0, 0), dtype), Values(48, 0), 0), "");
  }
}

TEST_CASE("float32 products use TF32 only when allowed") {
  const Array fine = array_of({1 + 0x1p-15}, {1, 1}, float32);
  const Array one = array_of({1}, {1, 1}, float32);
  cuda::set_allow_tf32(true);
  const Array rounded = product(fine, one, float32);
  cuda::set_allow_tf32(false);
  CHECK_EQ(mismatch(rounded, {1}, 0), "");
  CHECK_EQ(mismatch(product(fine, one, float32), {1 + 0x1p-15}, 0), "");
}

TEST_CASE("threads multiply at once, on either device") {
  std::vector<Array> results(4);
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&results, i] {
      const Array a = Array::empty({3, 3}, float32, Device::cuda(i % 2));
      kernels::backend(a).fill(a, i);
      for (int turn = 0; turn < 20; ++turn) results[i] = product(a, a, float32);
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (int i = 0; i < 4; ++i) {
    const Array on_cpu = Array::empty({3, 3}, float32);
    kernels::backend(results[i]).copy(on_cpu, results[i]);
    CHECK_EQ(mismatch(on_cpu, Values(9, 3 * i * i), 0), "");
  }
}
