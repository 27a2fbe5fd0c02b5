#include "products.hpp"

#include <fmt/core.h>

#include <string>
#include <vector>

namespace reel::bench {
namespace {

struct Layer {
  std::int64_t rows, inputs, outputs;
  bool reads_data = false;  ///< so its input has no gradient
};

constexpr Layer workload_layers[] = {
    {32, 2, 64, true},     {32, 64, 64},    {32, 64, 3},     // tiny
    {128, 784, 256, true}, {128, 256, 128}, {128, 128, 10},  // mlp
    {128, 3136, 128},                                        // cnn, whose head is mlp's
    {768, 128, 384},       {768, 128, 128}, {768, 128, 512}, {768, 512, 128}, {768, 128, 65},  // gpt
    {2048, 64, 512},       {2048, 128, 65},                                                    // lstm
};

std::vector<Product> workload_products() {
  std::vector<Product> products;
  for (const auto& [rows, inputs, outputs, reads_data] : workload_layers) {
    products.push_back({.m = rows, .n = outputs, .k = inputs, .b_transposed = true});  // y = x W'
    if (!reads_data) products.push_back({.m = rows, .n = inputs, .k = outputs});       // dx = dy W
    products.push_back({.m = outputs, .n = inputs, .k = rows, .a_transposed = true});  // dW = dy' x
  }
  // The gradient of lstm's recurrent weight. The products of its single steps are inside one kernel, as are
  // attention's.
  products.push_back({.m = 512, .n = 128, .k = 2048, .a_transposed = true});
  return products;
}

std::string name_of(const Product& p) {
  return fmt::format("{}x{}x{} {}{}", p.m, p.n, p.k, p.a_transposed ? 'T' : 'N', p.b_transposed ? 'T' : 'N');
}

}  // namespace

Record measure_products(double seconds, const std::function<double(const Product&, double)>& time) {
  Record gflops;
  const auto add = [&](const Product& p, double share) {
    gflops.add(name_of(p), 2e-9 * static_cast<double>(p.m * p.n * p.k) / time(p, share * seconds));
  };
  add({.m = 1024, .n = 1024, .k = 1024}, 0.5);
  for (const Product& product : workload_products()) add(product, 0.05);
  return gflops;
}

}  // namespace reel::bench
