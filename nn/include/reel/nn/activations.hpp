#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "reel/autograd/ops/functional/activations.hpp"
#include "reel/nn/module.hpp"

namespace reel::nn {

/// x itself: a stand-in for a layer that is left out.
class Identity : public Module {
 public:
  Identity() = default;
  Tensor forward(const Tensor& x) override { return x; }
};

/// max(x, 0)
class ReLU : public Module {
 public:
  ReLU() = default;
  Tensor forward(const Tensor& x) override { return relu(x, call_site()); }
};

/// x, held between 0 and 6.
class ReLU6 : public Module {
 public:
  ReLU6() = default;
  Tensor forward(const Tensor& x) override { return relu6(x, call_site()); }
};

/// tanh(x)
class Tanh : public Module {
 public:
  Tanh() = default;
  Tensor forward(const Tensor& x) override { return tanh(x, call_site()); }
};

/// 1 / (1 + exp(-x))
class Sigmoid : public Module {
 public:
  Sigmoid() = default;
  Tensor forward(const Tensor& x) override { return sigmoid(x, call_site()); }
};

/// log(sigmoid(x))
class LogSigmoid : public Module {
 public:
  LogSigmoid() = default;
  Tensor forward(const Tensor& x) override { return logsigmoid(x, call_site()); }
};

/// x * sigmoid(x)
class SiLU : public Module {
 public:
  SiLU() = default;
  Tensor forward(const Tensor& x) override { return silu(x, call_site()); }
};

/// x * tanh(softplus(x))
class Mish : public Module {
 public:
  Mish() = default;
  Tensor forward(const Tensor& x) override { return mish(x, call_site()); }
};

/// ELU with the constants that keep a mean of 0 and a variance of 1.
class SELU : public Module {
 public:
  SELU() = default;
  Tensor forward(const Tensor& x) override { return selu(x, call_site()); }
};

/// relu6(x + 3) / 6
class Hardsigmoid : public Module {
 public:
  Hardsigmoid() = default;
  Tensor forward(const Tensor& x) override { return hardsigmoid(x, call_site()); }
};

/// x * hardsigmoid(x)
class Hardswish : public Module {
 public:
  Hardswish() = default;
  Tensor forward(const Tensor& x) override { return hardswish(x, call_site()); }
};

/// x times the standard normal distribution function at x.
class GELU : public Module {
 public:
  GELU() = default;
  explicit GELU(GeluApproximation approximate) : approximate_(approximate) {}
  // The constructor's arguments.
  GeluApproximation approximate() const { return approximate_; }
  Tensor forward(const Tensor& x) override { return gelu(x, approximate_, call_site()); }
  std::string extra_repr() const override;

 private:
  GeluApproximation approximate_ = GeluApproximation::none;
};

/// x above 0, and alpha * (exp(x) - 1) elsewhere.
class ELU : public Module {
 public:
  ELU() = default;
  explicit ELU(double alpha) : alpha_(alpha) {}
  // The constructor's arguments.
  double alpha() const { return alpha_; }
  Tensor forward(const Tensor& x) override { return elu(x, alpha_, call_site()); }
  std::string extra_repr() const override;

 private:
  double alpha_ = 1;
};

/// x above 0, and negative_slope * x elsewhere.
class LeakyReLU : public Module {
 public:
  LeakyReLU() = default;
  explicit LeakyReLU(double negative_slope) : negative_slope_(negative_slope) {}
  // The constructor's arguments.
  double negative_slope() const { return negative_slope_; }
  Tensor forward(const Tensor& x) override { return leaky_relu(x, negative_slope_, call_site()); }
  std::string extra_repr() const override;

 private:
  double negative_slope_ = 0.01;
};

/// The first half of `dim` times the sigmoid of the second half.
class GLU : public Module {
 public:
  GLU() = default;
  explicit GLU(std::int64_t dim) : dim_(dim) {}
  // The constructor's arguments.
  std::int64_t dim() const { return dim_; }
  Tensor forward(const Tensor& x) override { return glu(x, dim_, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t dim_ = -1;
};

/// exp(x) over its sum along `dim`.
class Softmax : public Module {
 public:
  explicit Softmax(std::int64_t dim) : dim_(dim) {}
  // The constructor's arguments.
  std::int64_t dim() const { return dim_; }
  Tensor forward(const Tensor& x) override { return softmax(x, dim_, {}, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t dim_;
};

/// The logarithm of Softmax.
class LogSoftmax : public Module {
 public:
  explicit LogSoftmax(std::int64_t dim) : dim_(dim) {}
  // The constructor's arguments.
  std::int64_t dim() const { return dim_; }
  Tensor forward(const Tensor& x) override { return log_softmax(x, dim_, {}, call_site()); }
  std::string extra_repr() const override;

 private:
  std::int64_t dim_;
};

using reel::SoftplusOptions;

/// log(1 + exp(beta * x)) / beta
class Softplus : public Module {
 public:
  Softplus() = default;
  explicit Softplus(const SoftplusOptions& options) : options_(options) {}
  // The constructor's arguments.
  const SoftplusOptions& options() const { return options_; }
  Tensor forward(const Tensor& x) override { return softplus(x, options_, call_site()); }
  std::string extra_repr() const override;

 private:
  SoftplusOptions options_;
};

/// x, held between two bounds.
class Hardtanh : public Module {
 public:
  Hardtanh() = default;
  explicit Hardtanh(double min_val, double max_val = 1);
  // The constructor's arguments.
  double min_val() const { return min_val_; }
  double max_val() const { return max_val_; }
  Tensor forward(const Tensor& x) override { return hardtanh(x, min_val_, max_val_, call_site()); }
  std::string extra_repr() const override;

 private:
  double min_val_ = -1;
  double max_val_ = 1;
};

/// The options of PReLU.
struct PReLUOptions {
  /// The slopes at first.
  double init = 0.25;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// LeakyReLU with slopes that are learnt: one for all, or one for each channel of [N, C, ...].
class PReLU : public Module {
 public:
  explicit PReLU(std::int64_t num_parameters = 1, const PReLUOptions& options = {}, Site site = {});

  Tensor& weight;  ///< [num_parameters]

  /// Gives the parameters their first values again.
  void reset_parameters(Site site = {});
  Tensor forward(const Tensor& x) override { return prelu(x, weight, call_site()); }
  std::string extra_repr() const override;

 private:
  double init_;
};

}  // namespace reel::nn
