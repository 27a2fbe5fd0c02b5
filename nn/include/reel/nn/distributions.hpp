#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"
#include "reel/core/generator.hpp"

// Batches of probability distributions. A sample has the shape `sample_shape` followed by `batch_shape()`.
// `validate_args` checks the parameters, and each value given to `log_prob`, and so reads from the device.

namespace reel::nn {

/// The options of Normal.
struct NormalOptions {
  bool validate_args = true;
};

/// The normal distribution.
class Normal {
 public:
  /// The mean and the standard deviation are tensors that broadcast, or numbers.
  Normal(const Operand& loc, const Operand& scale, const NormalOptions& options = {}, Site site = {});

  // Its parameters and moments, for each distribution of the batch.
  const Shape& batch_shape() const { return loc_.shape(); }
  const Tensor& loc() const { return loc_; }
  const Tensor& scale() const { return scale_; }
  const Tensor& mean() const { return loc_; }
  const Tensor& stddev() const { return scale_; }
  Tensor variance(Site site = {}) const;

  /// Off the tape.
  Tensor sample(const Shape& sample_shape = {}, Generator* generator = nullptr, Site site = {}) const;
  /// loc + scale * noise, through which gradients reach both.
  Tensor rsample(const Shape& sample_shape = {}, Generator* generator = nullptr, Site site = {}) const;
  /// The logarithm of the density at each value.
  Tensor log_prob(const Tensor& value, Site site = {}) const;
  /// In nats.
  Tensor entropy(Site site = {}) const;

 private:
  Tensor loc_;
  Tensor scale_;
  bool validate_args_;
};

/// Give either `probs` or `logits`, [..., classes].
struct CategoricalOptions {
  /// Weights that are not negative. They need not sum to 1.
  Tensor probs = {};
  /// Their logarithms, give or take a constant. -inf rules a class out.
  Tensor logits = {};
  bool validate_args = true;
};

/// A choice among the classes 0, 1, ...: `Categorical policy({.logits = model(x)})`.
class Categorical {
 public:
  explicit Categorical(const CategoricalOptions& options, Site site = {});

  /// The shape of `probs`, without the classes.
  Shape batch_shape() const { return probs_.shape().slice(0, probs_.dim() - 1); }
  /// They sum to 1.
  const Tensor& probs() const { return probs_; }
  /// The log-probabilities. Where `probs` were given, those are first held the dtype's epsilon from 0 and 1.
  const Tensor& logits() const { return logits_; }
  /// The likeliest class.
  Tensor mode(Site site = {}) const;

  /// int64 classes.
  Tensor sample(const Shape& sample_shape = {}, Generator* generator = nullptr, Site site = {}) const;
  /// The log-probability of each given class.
  Tensor log_prob(const Tensor& value, Site site = {}) const;
  /// A class that is ruled out adds nothing to it or to its gradient.
  Tensor entropy(Site site = {}) const;

 private:
  Tensor probs_;
  Tensor logits_;
  bool validate_args_;
};

/// The expectation of log p - log q under p, for each pair of the batches, which broadcast.
Tensor kl_divergence(const Normal& p, const Normal& q, Site site = {});
Tensor kl_divergence(const Categorical& p, const Categorical& q, Site site = {});

}  // namespace reel::nn
