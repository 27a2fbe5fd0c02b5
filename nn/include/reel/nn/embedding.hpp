#pragma once

#include <cstdint>
#include <optional>

#include "reel/nn/module.hpp"

namespace reel::nn {

/// The options of Embedding.
struct EmbeddingOptions {
  /// This row starts as zeros and gets no gradient. A negative one counts from the end.
  std::optional<std::int64_t> padding_idx = {};
  /// Rows that are looked up and have a larger norm are first scaled down to it, in the weight itself.
  std::optional<double> max_norm = {};
  /// The order of that norm.
  double norm_type = 2;
  /// Divides each row's gradient by the number of times that it was looked up.
  bool scale_grad_by_freq = false;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// A table of vectors that are learnt. It takes integers [...] to their rows [..., embedding_dim].
class Embedding : public Module {
 public:
  Embedding(std::int64_t num_embeddings, std::int64_t embedding_dim, const EmbeddingOptions& options = {},
            Site site = {});
  /// Shares the memory of a table [num_embeddings, embedding_dim], whose device and dtype it keeps.
  static Embedding from_pretrained(const Tensor& table, bool freeze = true,
                                   const EmbeddingOptions& options = {});

  Tensor& weight;  ///< [num_embeddings, embedding_dim]

  // The constructor's arguments.
  std::int64_t num_embeddings() const { return weight.size(0); }
  std::int64_t embedding_dim() const { return weight.size(1); }
  /// As they were given, but with `padding_idx` counted from the start.
  const EmbeddingOptions& options() const { return options_; }
  /// Draws the weight anew, from the standard normal distribution.
  void reset_parameters(Site site = {});

  Tensor forward(const Tensor& indices) override;
  std::string extra_repr() const override;

 private:
  Embedding(const Tensor& table, const EmbeddingOptions& options);

  EmbeddingOptions options_;
};

}  // namespace reel::nn
