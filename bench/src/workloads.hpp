#pragma once

#include <reel/core/device.hpp>
#include <reel/core/dtype.hpp>

#include "record.hpp"

// Each workload returns its own part of the line that reel-bench prints.

namespace reel::bench {

struct Settings {
  Device device = {};
  /// What autocast casts to; float32 turns it off.
  DType precision = float32;
  /// About how long one timing takes samples.
  double seconds = 1;
  /// Multiplies a training workload's batch.
  int batch_factor = 1;
};

// `ms_per_step` of zero_grad, forward, cross-entropy, backward and AdamW; and the last `loss`. float16 scales
// the loss, and tells the last `scale` and the `skipped_steps`.
Record time_tiny(const Settings& settings);
Record time_mlp(const Settings& settings);
Record time_cnn(const Settings& settings);
Record time_gpt(const Settings& settings);
/// Large enough to fill a GPU; a step takes seconds on a CPU.
Record time_gpt_large(const Settings& settings);
Record time_lstm(const Settings& settings);
/// `cnn` without channels-last.
Record time_cnn_nchw(const Settings& settings);
Record time_resnet18(const Settings& settings);
Record time_separable(const Settings& settings);

// `ms_per_step` of a forward pass on one sample, in eval mode; and the `sum` of its scores.
Record time_mlp_inference(const Settings& settings);
Record time_cnn_inference(const Settings& settings);
Record time_resnet18_inference(const Settings& settings);
/// `float32_ms`, `int8_ms` and `speedup` of the CNN before and after `nn::quantize`, for `batch_256` and
/// `batch_1`.
Record time_cnn_int8_inference(const Settings& settings);

/// `ns_per_op` of recording a long chain of tiny ops and playing it back.
Record time_tape(const Settings& settings);
/// `us_per_call` of single ops on a million elements.
Record time_ops(const Settings& settings);
/// `gflops` of each matrix product, on operands that are stored in the precision's dtype.
Record time_matmul(const Settings& settings);
/// The same for each convolution.
Record time_conv(const Settings& settings);
/// `gflops` of the CPU's fused multiply-adds, on one thread and on all.
Record time_peak(const Settings& settings);

}  // namespace reel::bench
