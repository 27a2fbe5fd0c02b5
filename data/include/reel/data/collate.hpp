#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "reel/data/parts.hpp"

// Joining samples into a batch.

namespace reel::data {

/// The options of pad_sequence.
struct PadSequenceOptions {
  /// [batch, time, ...] in place of [time, batch, ...].
  bool batch_first = false;
  Scalar padding_value = 0;
  /// "right" or "left".
  std::string padding_side = "right";
};

/// Stacks sequences [length, ...] after padding each to the longest. Gradients flow back to them.
Tensor pad_sequence(const std::vector<Tensor>& sequences, const PadSequenceOptions& options = {});

/// The options of PadCollate.
struct PadCollateOptions {
  Scalar padding_value = 0;
  /// For the target, which is the last of two or more parts. When left out: -100 for int64 labels, which
  /// `cross_entropy` ignores, and 0 for other dtypes.
  std::optional<Scalar> target_padding_value = {};
};

}  // namespace reel::data

namespace reel::detail {

/// The parts of each sample of a batch.
struct SampleParts {
  template <class Sample>
  SampleParts(const std::vector<Sample>& samples, std::span<const std::int64_t> sample_indices)
      : indices(sample_indices) {
    rows.reserve(samples.size());
    for (const Sample& sample : samples) rows.push_back(parts_of(sample));
  }

  std::vector<std::vector<Tensor>> rows;
  /// The samples' places in their data set, for messages; empty when they are not known.
  std::span<const std::int64_t> indices;
};

std::vector<Tensor> stack_parts(const SampleParts& samples);
/// A tensor for each part, and then the lengths.
std::vector<Tensor> pad_parts(const SampleParts& samples, const data::PadCollateOptions& options);

struct DefaultCollate {
  template <class Sample>
  auto operator()(const std::vector<Sample>& samples, std::span<const std::int64_t> indices = {}) const {
    return batch_like<Sample>(stack_parts({samples, indices}));
  }
};

}  // namespace reel::detail

namespace reel::data {

/// `default_collate(samples)` stacks each part of the samples. Tensors or numbers give a Tensor, samples of
/// two parts a Batch, other tuples a std::array of tensors, and vectors of tensors such a vector.
inline constexpr detail::DefaultCollate default_collate;

/// A collate function for samples whose first part is a sequence [length, ...]. Each part is padded on the
/// right, batch first, unless it is a single number; the first part's lengths come last. Samples of two parts
/// give a PaddedBatch.
class PadCollate {
 public:
  explicit PadCollate(const PadCollateOptions& options = {}) : options_(options) {}

  /// Messages name a sample by its entry in `indices`, if they are given.
  template <class Sample>
  auto operator()(const std::vector<Sample>& samples, std::span<const std::int64_t> indices = {}) const {
    std::vector<Tensor> parts = detail::pad_parts({samples, indices}, options_);
    using Stacked = decltype(default_collate(samples));
    if constexpr (std::same_as<Stacked, Tensor>) {
      return std::array{parts[0], parts[1]};
    } else if constexpr (std::same_as<Stacked, Batch>) {
      return PaddedBatch{parts[0], parts[1], parts[2]};
    } else if constexpr (detail::TupleLike<Stacked>) {
      return detail::several<std::tuple_size_v<Stacked> + 1>(std::move(parts));
    } else {
      return parts;
    }
  }

 private:
  PadCollateOptions options_;
};

}  // namespace reel::data
