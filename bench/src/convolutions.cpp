#include "convolutions.hpp"

#include <fmt/core.h>

namespace reel::bench {

Record measure_convolutions(double seconds, const std::function<double(const Convolution&, double)>& time) {
  using enum Convolution::Pass;
  constexpr const char* pass_names[] = {"forward", "input's gradient", "weight's gradient"};
  constexpr Convolution of_cnn[] = {{128, 1, 32, 28, forward},
                                    {128, 1, 32, 28, weight_grad},
                                    {128, 32, 64, 14, forward},
                                    {128, 32, 64, 14, input_grad},
                                    {128, 32, 64, 14, weight_grad}};
  Record gflops;
  for (const Convolution& c : of_cnn) {
    const auto multiplies = static_cast<double>(c.batch * c.side * c.side * 9 * c.inputs * c.outputs);
    gflops.add(
        fmt::format("{} to {} channels, {}", c.inputs, c.outputs, pass_names[static_cast<int>(c.pass)]),
        2e-9 * multiplies / time(c, 0.2 * seconds));
  }
  return gflops;
}

}  // namespace reel::bench
