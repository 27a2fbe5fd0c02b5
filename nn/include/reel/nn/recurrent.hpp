#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "reel/nn/module.hpp"

// Recurrent layers. Each takes sequences [time, batch, input_size], or [batch, time, input_size] with
// `batch_first`, or one sequence [time, input_size]:
//
//     auto [output, state] = lstm(x);
//     auto [output, state] = lstm(x, state);        // goes on from there
//     auto [output, state] = lstm(x, {}, lengths);  // for sequences that are padded at the end
//
// Called as a plain Module, as in a Sequential, they give the output alone.

namespace reel::nn {

/// What an RNN applies at each step.
enum class RNNNonlinearity : std::uint8_t { tanh, relu };

/// The options of RNN.
struct RNNOptions {
  std::int64_t num_layers = 1;
  RNNNonlinearity nonlinearity = RNNNonlinearity::tanh;
  bool bias = true;
  bool batch_first = false;
  /// In training mode, on the output of each layer but the last.
  double dropout = 0;
  bool bidirectional = false;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// The options of GRU, which mean what RNN's do.
struct GRUOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;
  bool bidirectional = false;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// The options of LSTM, which mean what RNN's do.
struct LSTMOptions {
  std::int64_t num_layers = 1;
  bool bias = true;
  bool batch_first = false;
  double dropout = 0;
  bool bidirectional = false;
  /// Unless it is 0, h is projected down to this size at each step.
  std::int64_t proj_size = 0;
  std::optional<Device> device = {};
  DType dtype = float32;
};

/// The parameters of one direction of one layer. Each is undefined where the options leave it out.
struct RNNWeights {
  Tensor& weight_ih;  ///< [gates * hidden_size, the layer's inputs]
  Tensor& weight_hh;  ///< [gates * hidden_size, size of h]
  Tensor& bias_ih;    ///< [gates * hidden_size]
  Tensor& bias_hh;    ///< the same
  Tensor& weight_hr;  ///< [proj_size, hidden_size]
};

/// Each is [num_layers * directions, batch, size], also with `batch_first`, and has no batch for a single
/// sequence. One that is left out stands for zeros.
struct LSTMState {
  Tensor h = {};
  Tensor c = {};
};

/// What an RNN and a GRU give.
struct RNNResult {
  /// The last layer's h at each step, in the input's layout. The two directions lie side by side.
  Tensor output;
  /// Each layer's last h, [num_layers * directions, batch, hidden_size].
  Tensor state;
};

/// What an LSTM gives.
struct LSTMResult {
  Tensor output;
  LSTMState state;
};

/// What RNN, GRU and LSTM share.
///
/// `lengths` holds an integer from 1 to time for each sequence, in any order, and is read on the host. The
/// steps past a length count for nothing and put out 0, as with PyTorch's packed sequences.
class RNNBase : public Module {
 public:
  // The constructor's arguments.
  std::int64_t input_size() const { return input_size_; }
  std::int64_t hidden_size() const { return hidden_size_; }
  /// The size of the output's last dimension.
  std::int64_t output_size() const { return directions() * size_of_h(); }
  std::int64_t num_layers() const { return options_.num_layers; }
  bool batch_first() const { return options_.batch_first; }
  bool bidirectional() const { return options_.bidirectional; }

  /// `weights(1, true).bias_ih` is the parameter "bias_ih_l1_reverse".
  RNNWeights weights(std::int64_t layer = 0, bool reverse = false) const;
  /// Draws every parameter anew, uniformly within 1 / sqrt(hidden_size) of 0.
  void reset_parameters(Site site = {});

  /// The output alone, from a state of zeros.
  Tensor forward(const Tensor& x) override;
  std::string extra_repr() const override;

 protected:
  enum class Kind : std::uint8_t { tanh, relu, gru, lstm };

  RNNBase(Kind kind, std::int64_t input_size, std::int64_t hidden_size, const LSTMOptions& options,
          Site site);
  /// The call without its hooks, for a derived class's `forward`.
  LSTMResult run(const Tensor& x, const LSTMState& state, const Tensor& lengths, bool wants_state) const;
  /// `run` between the hooks, whose inputs are x, h, c and lengths, and whose outputs are output, h and c.
  LSTMResult call_with_state(const Tensor& x, const LSTMState& state, const Tensor& lengths, Site site);

 private:
  std::int64_t directions() const { return options_.bidirectional ? 2 : 1; }
  std::int64_t size_of_h() const { return options_.proj_size > 0 ? options_.proj_size : hidden_size_; }
  const char* kind_name() const;
  /// Of weight_ih, weight_hh, either bias, and weight_hr.
  std::array<Shape, 4> weight_shapes(std::int64_t layer) const;
  void check_options() const;
  void check_weights() const;
  void check_input(const Tensor& x) const;

  Kind kind_;
  std::int64_t input_size_;
  std::int64_t hidden_size_;
  LSTMOptions options_;
  std::vector<RNNWeights> weights_;
};

/// h = tanh(x weight_ih^T + bias_ih + h weight_hh^T + bias_hh) at each step, or the same with relu.
class RNN : public RNNBase {
 public:
  RNN(std::int64_t input_size, std::int64_t hidden_size, const RNNOptions& options = {}, Site site = {});
  RNNResult operator()(const Tensor& x, const Tensor& state = {}, const Tensor& lengths = {}, Site site = {});
};

/// Gated recurrent units. The weights hold the gates in the order reset, update, new.
class GRU : public RNNBase {
 public:
  GRU(std::int64_t input_size, std::int64_t hidden_size, const GRUOptions& options = {}, Site site = {});
  RNNResult operator()(const Tensor& x, const Tensor& state = {}, const Tensor& lengths = {}, Site site = {});
};

/// Long short-term memory. The weights hold the gates in the order input, forget, cell, output.
class LSTM : public RNNBase {
 public:
  LSTM(std::int64_t input_size, std::int64_t hidden_size, const LSTMOptions& options = {}, Site site = {});
  LSTMResult operator()(const Tensor& x, const LSTMState& state = {}, const Tensor& lengths = {},
                        Site site = {});
};

}  // namespace reel::nn
