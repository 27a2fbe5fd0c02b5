#include <reel/reel.hpp>

#include "convolutions.hpp"
#include "products.hpp"
#include "timing.hpp"
#include "workloads.hpp"

namespace reel::bench {

Record time_matmul(const Settings& settings) {
  const auto matrix = [&](std::int64_t rows, std::int64_t columns, bool transposed) {
    const RandomOptions options{.dtype = settings.precision, .device = settings.device};
    return transposed ? randn({columns, rows}, options).transpose(0, 1) : randn({rows, columns}, options);
  };
  const auto time = [&](const Product& product, double seconds) {
    const Tensor a = matrix(product.m, product.k, product.a_transposed);
    const Tensor b = matrix(product.k, product.n, product.b_transposed);
    const Timing timing = measure(seconds, [&](std::int64_t calls) {
      for (std::int64_t call = 1; call < calls; ++call) matmul(a, b);
      matmul(a, b)[{0, 0}].item();  // waits for the device
    });
    return timing.median;
  };
  return Record().add("gflops", measure_products(settings.seconds, time));
}

Record time_conv(const Settings& settings) {
  const auto images = [&](const Shape& shape) {
    return randn(shape, {.dtype = settings.precision, .device = settings.device}).contiguous(channels_last);
  };
  const auto time = [&](const Convolution& c, double seconds) {
    const Tensor x = images({c.batch, c.inputs, c.side, c.side});
    const Tensor weight = images({c.outputs, c.inputs, 3, 3});
    const Tensor wanted = c.pass == Convolution::Pass::input_grad ? x : weight;
    const bool is_forward = c.pass == Convolution::Pass::forward;
    wanted.requires_grad_(!is_forward);
    const auto convolve = [&] { return conv2d(x, weight, {}, {.padding = 1}); };
    const Tensor y = convolve();
    const autograd::GradOptions options{.grad_outputs = {images(y.shape())}, .retain_graph = true};
    const auto run = [&] { return is_forward ? convolve() : autograd::grad(y, wanted, options); };
    const Timing timing = measure(seconds, [&](std::int64_t calls) {
      for (std::int64_t call = 1; call < calls; ++call) run();
      run()[{0, 0, 0, 0}].item();
    });
    return timing.median;
  };
  return Record().add("gflops", measure_convolutions(settings.seconds, time));
}

}  // namespace reel::bench
