#pragma once

#include <optional>

#include "reel/autograd/tensor.hpp"
#include "reel/core/generator.hpp"

// Random tensors. The same seed gives the same numbers on any number of threads, though not PyTorch's.

namespace reel {

/// The options of the functions that make a random tensor.
struct RandomOptions {
  std::optional<DType> dtype = {};
  std::optional<Device> device = {};
  bool requires_grad = false;
  /// The default generator when left out.
  Generator* generator = nullptr;
};

/// Uniform from 0, up to and without 1.
Tensor rand(const Shape& shape, const RandomOptions& options = {}, Site site = {});
/// Normal, with mean 0 and deviation 1.
Tensor randn(const Shape& shape, const RandomOptions& options = {}, Site site = {});
/// `rand`, in x's shape.
Tensor rand_like(const Tensor& x, const RandomOptions& options = {}, Site site = {});
/// `randn`, in x's shape.
Tensor randn_like(const Tensor& x, const RandomOptions& options = {}, Site site = {});
/// int64, from `low`, up to and without `high`.
Tensor randint(std::int64_t low, std::int64_t high, const Shape& shape, const RandomOptions& options = {},
               Site site = {});
inline Tensor randint(std::int64_t high, const Shape& shape, const RandomOptions& options = {},
                      Site site = {}) {
  return randint(0, high, shape, options, site);
}
/// The numbers from 0 to `count - 1`, shuffled.
Tensor randperm(std::int64_t count, const RandomOptions& options = {}, Site site = {});

}  // namespace reel
