// reel's archives inside a host's shared library.

#include <reel/reel.hpp>

int main() {
  reel::nn::Linear layer(3, 2);
  layer(reel::ones({4, 3})).sum().backward();
  return equal(layer.bias.grad(), reel::full({2}, 4.0)) && reel::cuda::device_count() >= 0 ? 0 : 1;
}
