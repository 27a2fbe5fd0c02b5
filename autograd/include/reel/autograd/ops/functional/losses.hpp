#pragma once

#include <cstdint>

#include "reel/autograd/tensor.hpp"

namespace reel {

/// What becomes of the samples' losses. `batchmean`, their sum over the size of dimension 0, is for `kl_div`.
enum class Reduction : std::uint8_t { none, mean, sum, batchmean };

/// The options of cross_entropy.
struct CrossEntropyOptions {
  /// Of each class, [C]. The mean is then taken by the labels' weights.
  Tensor weight = {};
  /// Samples with this label count for nothing.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::mean;
  /// This share of each target is spread evenly over the classes.
  double label_smoothing = 0;
};

/// For logits [C], [N, C] or [N, C, ...], and either int64 labels of that shape without C, or
/// probabilities of the logits' own shape.
Tensor cross_entropy(const Tensor& logits, const Tensor& target, const CrossEntropyOptions& options = {},
                     Site site = {});

/// The options of nll_loss.
struct NllLossOptions {
  /// Of each class, [C]. The mean is then taken by the labels' weights.
  Tensor weight = {};
  /// Samples with this label count for nothing.
  std::int64_t ignore_index = -100;
  Reduction reduction = Reduction::mean;
};

/// Minus each label's log-probability, for an input [C], [N, C] or [N, C, ...] and int64 labels of that shape
/// without C.
Tensor nll_loss(const Tensor& log_probabilities, const Tensor& labels, const NllLossOptions& options = {},
                Site site = {});

// In the next four, the input and the target broadcast, as in PyTorch: [N, 1] against [N] compares all pairs.

/// The options of the losses that take only a reduction.
struct LossOptions {
  Reduction reduction = Reduction::mean;
  /// Of each element, in the input's shape. The mean is then taken by these weights.
  Tensor weight = {};
};

/// (input - target)^2
Tensor mse_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {}, Site site = {});
/// |input - target|
Tensor l1_loss(const Tensor& input, const Tensor& target, const LossOptions& options = {}, Site site = {});

/// The options of smooth_l1_loss.
struct SmoothL1LossOptions {
  Reduction reduction = Reduction::mean;
  double beta = 1;
};

/// For d = |input - target|: d^2 / (2 beta) below beta, and d - beta / 2 from there on.
Tensor smooth_l1_loss(const Tensor& input, const Tensor& target, const SmoothL1LossOptions& options = {},
                      Site site = {});

/// The options of huber_loss.
struct HuberLossOptions {
  Reduction reduction = Reduction::mean;
  double delta = 1;
  /// Of each element, in the input's shape. The mean is still taken by the count.
  Tensor weight = {};
};

/// delta times `smooth_l1_loss` with beta = delta.
Tensor huber_loss(const Tensor& input, const Tensor& target, const HuberLossOptions& options = {},
                  Site site = {});

/// The options of binary_cross_entropy.
struct BceOptions {
  /// Of each element; it broadcasts to the input.
  Tensor weight = {};
  Reduction reduction = Reduction::mean;
};

/// -(target log(input) + (1 - target) log(1 - input)), for probabilities of one shape. No log goes below
/// -100.
Tensor binary_cross_entropy(const Tensor& input, const Tensor& target, const BceOptions& options = {},
                            Site site = {});

/// The options of binary_cross_entropy_with_logits.
struct BceWithLogitsOptions {
  /// Of each element; it broadcasts to the logits.
  Tensor weight = {};
  Reduction reduction = Reduction::mean;
  /// Of the first term alone; it broadcasts too, so [C] weighs the classes of logits [N, C].
  Tensor pos_weight = {};
};

/// `binary_cross_entropy` of sigmoid(logits), exact also far from 0.
Tensor binary_cross_entropy_with_logits(const Tensor& logits, const Tensor& target,
                                        const BceWithLogitsOptions& options = {}, Site site = {});

/// The options of kl_div.
struct KlDivOptions {
  /// `batchmean` gives the divergence of the textbooks; `mean` also divides by the number of classes.
  Reduction reduction = Reduction::mean;
  /// Whether the target holds log-probabilities too.
  bool log_target = false;
};

/// target * (log(target) - input), for an input of log-probabilities. 0 log(0) counts as 0.
Tensor kl_div(const Tensor& input, const Tensor& target, const KlDivOptions& options = {}, Site site = {});

}  // namespace reel
