#include <reel/reel.hpp>

#include "timing.hpp"
#include "workloads.hpp"

namespace reel::bench {

Record time_tape(const Settings& settings) {
  constexpr int ops = 10'000;
  const Tensor x = ones({4}, {.device = settings.device, .requires_grad = true});
  const Tensor c = full({4}, 1.0001, {.device = settings.device});  // near 1, so that nothing overflows

  const auto record = [&] {
    Tensor y = x;
    for (int pair = 0; pair < ops / 2; ++pair) {
      y = y * c;
      y = y + c;
    }
    return y.sum();
  };

  double gradient = 0;
  const Timing timing = measure(settings.seconds, [&](std::int64_t tapes) {
    for (std::int64_t tape = 0; tape < tapes; ++tape) {
      x.set_grad({});
      record().backward();
    }
    gradient = x.grad()[0].item<double>();
  });
  return Record().add("ns_per_op", 1e9 * timing.median / ops).add("gradient", gradient);
}

}  // namespace reel::bench
