#pragma once

#include <cstdint>
#include <optional>

#include "reel/autograd/ops/functional/activations.hpp"
#include "reel/core/generator.hpp"
#include "reel/nn/dropout.hpp"
#include "reel/nn/embedding.hpp"
#include "reel/nn/linear.hpp"
#include "reel/nn/module_list.hpp"
#include "reel/nn/normalization.hpp"

namespace reel::nn {

/// The options of GPT. The defaults suit a small character-level model.
struct GPTOptions {
  /// The most tokens that it sees at once.
  std::int64_t context = 64;
  std::int64_t num_layers = 4;
  std::int64_t num_heads = 4;
  std::int64_t embed_dim = 128;
  /// The width of each block's MLP; 4 * embed_dim when left out.
  std::optional<std::int64_t> dim_feedforward = {};
  /// On the embeddings, the attention weights, and the output of each half of a block.
  double dropout = 0;
  /// Of the norms and the blocks' linear layers. The head never has one.
  bool bias = true;
  /// GPT-2's published weights need `tanh`.
  GeluApproximation gelu = GeluApproximation::none;
  double layer_norm_eps = 1e-5;
  /// Makes the head's weight the token embedding.
  bool tie_weights = true;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// The options of `GPT::generate`.
struct GenerateOptions {
  /// Divides the logits. With 0 it always takes the likeliest token.
  double temperature = 1;
  /// Draws from only this many of the likeliest tokens.
  std::optional<std::int64_t> top_k = {};
  /// The default generator when left out.
  Generator* generator = nullptr;
};

/// A GPT without its head: from tokens [batch, time] or [time] to features [..., time, embed_dim].
class GPTTransformer : public Module {
 public:
  explicit GPTTransformer(std::int64_t vocab_size, const GPTOptions& options = {}, Site site = {});

  Embedding& wte;  ///< of the tokens
  Embedding& wpe;  ///< of the positions
  Dropout& drop;
  /// The blocks. Each holds ln_1, attn.c_attn, attn.c_proj, ln_2, mlp.c_fc and mlp.c_proj.
  ModuleList<>& h;
  LayerNorm& ln_f;

  Tensor forward(const Tensor& tokens) override;
};

/// A language model of GPT-2's design and parameter names, with each weight in Linear's layout. From int64
/// tokens [batch, time] or [time], it gives the logits of each one's successor, [..., time, vocab_size].
///
/// Weights start normal with the deviation 0.02, over sqrt(2 * num_layers) for each c_proj, and biases at 0.
class GPT : public Module {
 public:
  explicit GPT(std::int64_t vocab_size, const GPTOptions& options = {}, Site site = {});

  GPTTransformer& transformer;
  Linear& lm_head;

  // The constructor's arguments.
  std::int64_t vocab_size() const { return transformer.wte.weight.size(0); }
  /// As they were given.
  const GPTOptions& options() const { return options_; }

  Tensor forward(const Tensor& tokens) override;
  /// The prompt, [batch, time] or [time], followed by `max_new_tokens` sampled ones. Each is drawn given the
  /// last `context` tokens. It runs in eval mode and off the tape, and then puts the modes back.
  Tensor generate(const Tensor& prompt, std::int64_t max_new_tokens, const GenerateOptions& options = {},
                  Site site = {});

 private:
  GPTOptions options_;
};

}  // namespace reel::nn
