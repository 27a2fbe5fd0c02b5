#include <iostream>
#include <reel/reel.hpp>

int main() {
  const reel::Tensor points = reel::randn({512, 2});
  const reel::Tensor inside = (points.pow(2).sum(1) < 1).to(reel::int64);
  reel::nn::Sequential model{reel::nn::Linear(2, 32), reel::nn::Tanh(), reel::nn::Linear(32, 2)};
  reel::optim::AdamW optimizer(model.parameters(), {.lr = 0.03});
  for (int step = 0; step < 300; ++step) {
    optimizer.zero_grad();
    cross_entropy(model(points), inside).backward();
    optimizer.step();
  }
  const auto accuracy = (model(points).argmax(1) == inside).to(reel::float32).mean().item<float>();
  std::cout << accuracy << '\n';
  return accuracy > 0.95 ? 0 : 1;
}
