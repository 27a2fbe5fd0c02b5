#include "reel/autograd/quantize.hpp"

#include "support/tensors.hpp"

using namespace reel;

TEST_CASE("quantize rounds halves to even and saturates, and dequantize goes back") {
  const Tensor x = tensor({-1.0, 0.0, 0.25, 0.75, 1.25, 200.0, HUGE_VAL, -HUGE_VAL}, {.requires_grad = true});
  const QuantizedTensor bytes = quantize(x, 0.5, 11, uint8);
  CHECK_EQUAL(bytes.values, tensor({9, 11, 11, 13, 13, 255, 255, 0}).to(uint8));
  CHECK_EQUAL(dequantize(bytes), tensor({-1.0, 0.0, 0.0, 1.0, 1.0, 122.0, 122.0, -5.5}));
  CHECK_FALSE(dequantize(bytes).requires_grad());
  CHECK_EQUAL(quantize(x.to(float64), 0.5, -3).values, tensor({-5, -3, -3, -1, -1, 127, 127, -128}).to(int8));
  CHECK_EQUAL(quantize(tensor(3.0), 0.5, 0).values, tensor(6).to(int8));
}

TEST_CASE("quantize takes a scale and a zero point for each channel, along any axis and with any strides") {
  const Tensor x = tensor({{-1.0, 0.0}, {1.0, 2.0}});
  const Tensor scales = tensor({0.1, 0.01});
  const Tensor zero_points = tensor({10, 0});
  const Tensor want = tensor({{0, 10}, {100, 200}}).to(uint8);
  CHECK_EQUAL(quantize(x, scales, zero_points, 0, uint8).values, want);
  const QuantizedTensor columns = quantize(x.t(), scales, zero_points, -1, uint8);
  CHECK_EQUAL(columns.values, want.t());
  CHECK_EQ(columns.axis, 1);
  CHECK_CLOSE(dequantize(columns), x.t());
}

TEST_CASE("quantize chooses scales that cover the values and hold zero exactly") {
  const QuantizedTensor affine = quantize(tensor({-1.0, 0.0, 4.1}), {.dtype = uint8});
  CHECK_CLOSE(affine.scale, tensor(0.02), 1e-8);
  CHECK_EQUAL(affine.values, tensor({0, 50, 255}).to(uint8));

  const Tensor x = randn({3, 4, 5}) * tensor({{1.0}, {10.0}, {100.0}, {1e-3}});
  const QuantizedTensor channels = quantize(x, {.axis = 1, .symmetric = true});
  CHECK_CLOSE(channels.scale, x.abs().amax({0, 2}) / 127.5, 1e-7);
  CHECK_EQUAL(channels.zero_point, zeros({4}, {.dtype = int64}));
  CHECK_LE(((dequantize(channels) - x).abs() / channels.scale.view({4, 1})).amax().item<double>(), 0.5001);
  CHECK_EQ(quantize(x, {.dtype = uint8, .symmetric = true}).zero_point.item<int>(), 128);
}

TEST_CASE("constant, huge and empty tensors quantize") {
  for (const double value : {0.0, 3.0, -0.5, 1e-30}) {
    const Tensor x = full({2, 3}, value);
    CHECK_CLOSE(dequantize(quantize(x)), x, 1e-6);
    CHECK_CLOSE(dequantize(quantize(x, {.axis = 0, .symmetric = true})), x, 0.004);
  }
  const Tensor wide = tensor({-2e38, 2e38});
  CHECK_CLOSE(dequantize(quantize(wide)), wide, 0.005);
  for (const std::int64_t axis : {0, 1})
    CHECK_EQUAL(dequantize(quantize(zeros({0, 3}), {.axis = axis})), zeros({0, 3}));
  CHECK_EQUAL(quantize(zeros({0})).scale, tensor(1.0));
}

TEST_CASE("quantize refuses what no integer stands for, and bad scales, zero points and axes") {
  const Tensor x = ones({2, 3});
  const Tensor two_zeros = tensor({0, 0});
  CHECK_REFUSED(quantize(x * NAN), "NaN");
  CHECK_REFUSED(quantize(x * NAN, 1.0, 0), "NaN");
  CHECK_REFUSED(quantize(x / 0), "infinity", "give a scale");
  CHECK_REFUSED(quantize(x.to(int64)), "int64", "float32");
  for (const double scale : {0.0, -1.0, double{NAN}, HUGE_VAL, 1e-50, 1e50})
    CHECK_REFUSED(quantize(x, scale, 0), "scale", "positive");
  CHECK_REFUSED(quantize(x, 1.0, 128), "zero point is 128", "-128 to 127");
  CHECK_REFUSED(quantize(x, 1.0, -1, uint8), "0 to 255");
  CHECK_REFUSED(quantize(x, 1.0, 0, int32), "int32", "int8 or uint8");
  CHECK_REFUSED(quantize(x, ones({2}), two_zeros, 1), "[2]", "must be [3]");
  CHECK_REFUSED(quantize(x, ones({2}), two_zeros, 2), "quantize", "2");
  CHECK_REFUSED(quantize(x, ones({2}), ones({2}), 0), "give integers");
  CHECK_REFUSED(quantize(tensor(1.0), {.axis = 0}), "0-d");
  CHECK_REFUSED(dequantize({x, tensor(1.0), tensor(0)}), "dequantize", "float32");
  CHECK_REFUSED(dequantize({x.to(int8), ones({2}), two_zeros}), "no axis");
}
