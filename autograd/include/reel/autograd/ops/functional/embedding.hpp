#pragma once

#include <cstdint>
#include <optional>

#include "reel/autograd/tensor.hpp"

namespace reel {

/// The options of embedding.
struct EmbeddingOptions {
  /// This row gets no gradient. A negative one counts from the end.
  std::optional<std::int64_t> padding_idx = {};
  /// Rows that are looked up and have a larger norm are first scaled down to it, in the weight itself.
  std::optional<double> max_norm = {};
  /// The order of that norm.
  double norm_type = 2;
  /// Divides each row's gradient by the number of times that it was looked up.
  bool scale_grad_by_freq = false;
};

/// The rows of a weight [rows, width] at int64 or int32 indices of any shape: [..., width].
Tensor embedding(const Tensor& indices, const Tensor& weight, const EmbeddingOptions& options = {},
                 Site site = {});

/// For int64 labels, an int64 [..., num_classes] with 1 at each label. -1 stands for the largest label
/// plus 1.
Tensor one_hot(const Tensor& labels, std::int64_t num_classes = -1, Site site = {});

}  // namespace reel
