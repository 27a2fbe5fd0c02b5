// The int8 kernels against plain loops. Every target must give their bits.

#include "reel/kernels/int8.hpp"

#include <algorithm>
#include <cmath>

#include "fixture.hpp"

using namespace reel;
using namespace reel::test;
using kernels::Int8Words;

namespace {

double byte_of(float value, kernels::ByteScale scale) {
  return std::clamp<double>(std::nearbyint(value * (1 / scale.scale)) + static_cast<float>(scale.zero_point),
                            0, 255);
}

struct Problem {
  Array input;
  Array weight;
  kernels::Convolution convolution;
  Size2d pool = 1;
  kernels::ByteScale input_scale = {0.02F, 77};

  Shape result_shape() const {
    const kernels::Window& window = convolution.window;
    const auto along = [&](int dim, std::int64_t Size2d::* axis) {
      const std::int64_t room =
          input.size(dim) + 2 * window.padding.*axis - window.dilation.*axis * (window.size.*axis - 1) - 1;
      return (room / window.stride.*axis + 1) / pool.*axis;
    };
    return {input.size(0), weight.size(0), along(2, &Size2d::height), along(3, &Size2d::width)};
  }
  static float scale(std::int64_t filter) { return 1e-3F / static_cast<float>(1 + filter % 7); }
  static float bias(std::int64_t filter) { return 0.3F * static_cast<float>(filter % 5 - 2); }

  /// Each window's result is rounded, and then the largest is taken.
  Values plain_result() const {
    const Values x = values_of(input);
    const Values w = values_of(weight);
    const kernels::Window& window = convolution.window;
    const Shape out = result_shape();
    const auto at = [&](std::int64_t image, std::int64_t filter, std::int64_t row, std::int64_t column) {
      const std::int64_t taps = window.size.height * window.size.width;
      const std::int64_t first_channel = filter / (out[1] / convolution.groups) * weight.size(1);
      double sum = 0;
      for (std::int64_t i = 0; i < weight.size(1) * taps; ++i) {
        const std::int64_t down = row * window.stride.height - window.padding.height +
                                  i % taps / window.size.width * window.dilation.height;
        const std::int64_t across = column * window.stride.width - window.padding.width +
                                    i % window.size.width * window.dilation.width;
        if (down < 0 || down >= input.size(2) || across < 0 || across >= input.size(3)) continue;
        const std::int64_t plane = image * input.size(1) + first_channel + i / taps;
        sum += (x[(plane * input.size(2) + down) * input.size(3) + across] - input_scale.zero_point) *
               w[filter * weight.size(1) * taps + i];
      }
      const volatile float scaled = static_cast<float>(sum) * (input_scale.scale * scale(filter));  // no FMA
      return scaled + bias(filter);
    };
    Values result(out.numel(), -HUGE_VAL);
    for (std::int64_t i = 0; i < out.numel(); ++i) {
      const std::int64_t plane = i / (out[2] * out[3]);
      for (std::int64_t part = 0; part < pool.height * pool.width; ++part) {
        result[i] = std::max<double>(result[i], at(plane / out[1], plane % out[1],
                                                   i / out[3] % out[2] * pool.height + part / pool.width,
                                                   i % out[3] * pool.width + part % pool.width));
      }
    }
    return result;
  }

  std::optional<kernels::Int8Filters> pack(Int8Words words) const {
    std::vector<float> scales;
    std::vector<float> biases;
    for (std::int64_t filter = 0; filter < weight.size(0); ++filter) {
      scales.push_back(scale(filter));
      biases.push_back(bias(filter));
    }
    return pack_int8_filters(weight, scales, biases, convolution, input_scale, words);
  }

  void check() const {
    CAPTURE(to_string(input.shape()));
    constexpr kernels::ByteScale output{0.01F, 9};
    const Values floats = plain_result();
    Values bytes;
    for (const double value : floats)
      bytes.push_back(byte_of(std::max(static_cast<float>(value), 0.0F), output));
    on_each_target([&] {
      for (const Int8Words words : {Int8Words::pairs, kernels::best_int8_words()}) {
        const kernels::Int8Filters filters = pack(words).value();
        const Array got_floats = allocate(result_shape(), float32, Layout::channels_last);
        int8_conv2d(got_floats, input, filters, {.pool = pool});
        CHECK_EQ(mismatch(got_floats, floats, 0), "");
        const Array got_bytes = allocate(result_shape(), uint8, Layout::channels_last);
        int8_conv2d(got_bytes, input, filters, {.relu = true, .pool = pool, .output = output});
        CHECK_EQ(mismatch(got_bytes, bytes, 0), "");
      }
    });
  }
};

Problem random_problem(const Shape& input, std::int64_t filters, const kernels::Convolution& convolution,
                       Size2d pool = 1) {
  const Size2d size = convolution.window.size;
  return {random_array(input, uint8, Layout::channels_last, 0, 255),
          random_array({filters, input[1] / convolution.groups, size.height, size.width}, int8,
                       Layout::stepped, -128, 127),
          convolution, pool};
}

Problem extreme_problem(std::int64_t depth, double weight) {
  return {.input = array_of(Values(7 * depth, 255), {7, depth, 1, 1}, uint8, Layout::channels_last),
          .weight = array_of(Values(2 * depth, weight), {2, depth, 1, 1}, int8),
          .convolution = {},
          .input_scale = {0.02F, 0}};
}

}  // namespace

TEST_CASE("int8 convolution equals the plain loops, for any window") {
  random_problem({2, 1, 9, 11}, 32, {{.size = 3, .padding = 1}}, 2).check();
  random_problem({3, 5, 13, 10}, 19, {{{2, 3}, {3, 2}, {2, 1}, {2, 1}}}).check();
  random_problem({2, 3, 11, 17}, 37, {{{3, 2}, {1, 2}, {0, 3}, {1, 3}}}, {2, 3}).check();
  random_problem({2, 6, 5, 4}, 51, {{.size = 2, .padding = 1}, 3}).check();
  random_problem({1, 4, 4, 4}, 4, {{.size = 3}, 4}).check();
  random_problem({2, 2, 1, 1}, 3, {{.size = 1, .stride = 9, .padding = 3}}).check();  // only padding is read
}

TEST_CASE("int8 convolution equals the plain loops, however it is cut into pieces") {
  random_problem({2, 2, 45, 40}, 3, {{.size = 3, .padding = 1}}, 2).check();  // bands
  random_problem({17, 3, 2, 2}, 5, {{.size = 3, .padding = 1}}).check();      // several images
  random_problem({1, 40, 7, 7}, 150, {{.size = 3, .padding = 1}}).check();    // panels
  for (const int filters : {1, 16, 17, 48, 64, 65, 130}) random_problem({31, 23, 1, 1}, filters, {}).check();
  random_problem({0, 3, 1, 1}, 2, {}).check();
}

TEST_CASE("int8 sums neither saturate nor overflow") {
  extreme_problem(64, 127).check();
  extreme_problem(65'793, -128).check();
  CHECK_FALSE(extreme_problem(65'794, -128).pack(Int8Words::pairs).has_value());
}

TEST_CASE("floats become the nearest even byte, saturate, and tell of NaN anywhere") {
  constexpr kernels::ByteScale scale{0.5F, 101};
  Values values{HUGE_VAL, -HUGE_VAL, 3e38, -3e38};
  for (int i = -300; i <= 400; ++i) values.push_back(0.25 * i);
  Values want;
  for (const double value : values) want.push_back(byte_of(static_cast<float>(value), scale));
  const Shape shape{values.size()};
  on_each_target([&] {
    const Array out = allocate(shape, uint8);
    CHECK(quantize_to_bytes(out, array_of(values, shape, float32), scale));
    CHECK_EQ(mismatch(out, want, 0), "");
    for (const std::size_t place : {std::size_t{5}, values.size() - 1}) {
      Values spoilt = values;
      spoilt[place] = NAN;
      CHECK_FALSE(quantize_to_bytes(out, array_of(spoilt, shape, float32), scale));
    }
  });
}
