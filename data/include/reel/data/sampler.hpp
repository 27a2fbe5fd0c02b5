#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "reel/autograd/tensor.hpp"

namespace reel::data {

/// Chooses the samples of each pass of a DataLoader, and their order.
class Sampler {
 public:
  /// `draw` returns `size` indices as a 1-d int64 tensor, once for each pass. Its random numbers must come
  /// from the default generator, which the loader seeds for it.
  Sampler(std::int64_t size, std::function<Tensor()> draw);

  /// The number of samples in a pass.
  std::int64_t size() const { return size_; }
  /// Throws Error if this sampler was made for a data set of another size.
  void check_fits(std::int64_t samples) const;
  /// The indices of one pass, on the CPU. Throws Error unless they lie in a data set of that many samples.
  Tensor draw(std::int64_t samples) const;

 private:
  friend class WeightedRandomSampler;

  std::int64_t size_;
  std::function<Tensor()> draw_;
  std::optional<std::int64_t> weight_count_;
};

/// The options of WeightedRandomSampler.
struct WeightedRandomSamplerOptions {
  /// The draws in a pass. When left out, as many as there are weights.
  std::optional<std::int64_t> num_samples = {};
  bool replacement = true;
};

/// Draws samples with chances in proportion to their weights.
class WeightedRandomSampler : public Sampler {
 public:
  /// One weight for each sample of the data set, of any dtype. They are copied.
  explicit WeightedRandomSampler(const Tensor& weights, const WeightedRandomSamplerOptions& options = {});
};

}  // namespace reel::data
