#pragma once

#include <cstdint>

#include "reel/nn/module.hpp"

namespace reel::nn {

/// Merges the dimensions from `start_dim` to `end_dim`; by default all but the batch's.
class Flatten : public Module {
 public:
  Flatten() = default;
  explicit Flatten(std::int64_t start_dim, std::int64_t end_dim = -1)
      : start_dim_(start_dim), end_dim_(end_dim) {}

  /// The first of the merged dimensions.
  std::int64_t start_dim() const { return start_dim_; }
  /// The last of them.
  std::int64_t end_dim() const { return end_dim_; }

  Tensor forward(const Tensor& x) override { return flatten(x, start_dim_, end_dim_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t start_dim_ = 1;
  std::int64_t end_dim_ = -1;
};

/// Splits a dimension into several. One of their sizes may be -1, for what is left.
class Unflatten : public Module {
 public:
  Unflatten(std::int64_t dim, const Shape& unflattened_size);

  // The constructor's arguments.
  std::int64_t dim() const { return dim_; }
  const Shape& unflattened_size() const { return sizes_; }

  Tensor forward(const Tensor& x) override { return unflatten(x, dim_, sizes_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t dim_;
  Shape sizes_;
};

}  // namespace reel::nn
