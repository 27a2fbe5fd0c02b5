#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"

namespace reel {

/// The options of normalize.
struct NormalizeOptions {
  /// The order of the norm.
  double p = 2;
  Dims dim = 1;
  double eps = 1e-12;
};

/// input / max(norm(input), eps)
Tensor normalize(const Tensor& input, const NormalizeOptions& options = {}, Site site = {});

/// The options of cosine_similarity.
struct CosineSimilarityOptions {
  std::int64_t dim = 1;
  /// The least that each vector's length counts for.
  double eps = 1e-8;
};

/// The cosine of the angle between the vectors along `dim` of two tensors that broadcast.
Tensor cosine_similarity(const Tensor& x1, const Tensor& x2, const CosineSimilarityOptions& options = {},
                         Site site = {});

}  // namespace reel
