#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"
#include "reel/core/generator.hpp"

// Initialisers. Each overwrites its tensor off the tape, and returns it.

namespace reel::nn::init {

/// What follows a layer. A convolution counts as `linear`.
enum class Nonlinearity : std::uint8_t { linear, sigmoid, tanh, relu, leaky_relu, selu };

/// Whose variance a layer is to preserve: its activations' (`fan_in`) or its gradients' (`fan_out`).
enum class FanMode : std::uint8_t { fan_in, fan_out };

/// The options of `kaiming_uniform_` and `kaiming_normal_`.
struct KaimingOptions {
  /// The negative slope of `leaky_relu`.
  double a = 0;
  FanMode mode = FanMode::fan_in;
  Nonlinearity nonlinearity = Nonlinearity::leaky_relu;
  /// The default generator when left out.
  Generator* generator = nullptr;
};

/// The options of `trunc_normal_`.
struct TruncNormalOptions {
  double mean = 0;
  double std = 1;
  /// The bounds. They are values, not multiples of `std`.
  double a = -2;
  double b = 2;
  Generator* generator = nullptr;
};

/// The factor on the weights' deviation that makes up for the nonlinearity.
double calculate_gain(Nonlinearity nonlinearity, double negative_slope = 0.01);

/// Every element becomes `value`.
Tensor constant_(const Tensor& tensor, Scalar value, Site site = {});
/// Every element becomes 0.
Tensor zeros_(const Tensor& tensor, Site site = {});
/// Every element becomes 1.
Tensor ones_(const Tensor& tensor, Site site = {});
/// Uniform from a to b.
Tensor uniform_(const Tensor& tensor, double a = 0, double b = 1, Generator* generator = nullptr,
                Site site = {});
/// Normal, with that mean and deviation.
Tensor normal_(const Tensor& tensor, double mean = 0, double std = 1, Generator* generator = nullptr,
               Site site = {});
/// Normal, but only from a to b.
Tensor trunc_normal_(const Tensor& tensor, const TruncNormalOptions& options = {}, Site site = {});
/// A matrix gets ones on its diagonal, and zeros elsewhere.
Tensor eye_(const Tensor& tensor, Site site = {});

// These are for a weight [outputs, inputs, ...]. Its fan-in is inputs * ..., and its fan-out outputs * ...
/// With the deviation gain * sqrt(2 / (fan-in + fan-out)).
Tensor xavier_uniform_(const Tensor& tensor, double gain = 1, Generator* generator = nullptr, Site site = {});
/// Normal, with the deviation of `xavier_uniform_`.
Tensor xavier_normal_(const Tensor& tensor, double gain = 1, Generator* generator = nullptr, Site site = {});
/// With the deviation calculate_gain(nonlinearity, a) / sqrt(fan).
Tensor kaiming_uniform_(const Tensor& tensor, const KaimingOptions& options = {}, Site site = {});
/// Normal, with the deviation of `kaiming_uniform_`.
Tensor kaiming_normal_(const Tensor& tensor, const KaimingOptions& options = {}, Site site = {});
/// As a matrix [outputs, fan-in], it gets orthonormal rows or columns, whichever are fewer, times the gain.
Tensor orthogonal_(const Tensor& tensor, double gain = 1, Generator* generator = nullptr, Site site = {});

}  // namespace reel::nn::init
