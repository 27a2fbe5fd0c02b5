#pragma once

#include <cstdint>
#include <memory>

#include "reel/nn/module.hpp"

namespace reel::distributed {

/// The options of DistributedDataParallel.
struct DistributedDataParallelOptions {
  /// A bucket of gradients is closed once it has this many elements.
  std::int64_t bucket_numel = 262'144;
  /// Whether the losses' weighted sum is divided by the sum of the weights. Turn it off for losses that are
  /// sums themselves.
  bool average = true;
  /// Whether each `backward` gives all ranks the buffers of rank 0, such as a batch norm's statistics.
  bool broadcast_buffers = true;
};

/// What one `backward` has handed to MPI.
struct Traffic {
  std::int64_t buckets = 0;
  /// In those buckets, which every rank both gives and gets.
  std::int64_t gradient_bytes = 0;
  /// From rank 0 to each of the others.
  std::int64_t buffer_bytes = 0;
};

/// Trains one model on all ranks, each with its own share of every batch:
///
///     DistributedDataParallel parallel(model);
///     optimizer.zero_grad();
///     parallel.backward(cross_entropy(parallel(x), y), x.size(0));
///     optimizer.step();
///
/// After `backward` every rank has the same gradients, those of the whole batch. So clipping, a GradScaler
/// and the optimizer do the same everywhere.
class DistributedDataParallel {
 public:
  /// Gives every rank the parameters and buffers of rank 0. Throws MismatchError, on all, if these differ in
  /// a name, shape, dtype or kind of device, or in being frozen. The module must outlive the wrapper.
  explicit DistributedDataParallel(nn::Module& module, const DistributedDataParallelOptions& options = {});
  DistributedDataParallel(DistributedDataParallel&& other) noexcept;
  DistributedDataParallel& operator=(DistributedDataParallel&& other) noexcept;
  ~DistributedDataParallel();

  /// The model that it wraps.
  nn::Module& module() const;
  /// Calls the module. A plain `loss.backward()` through the result throws Error, since the ranks would drift
  /// apart. A module with several inputs is called directly.
  Tensor operator()(const Tensor& x, Site site = {}) const;

  /// Adds to each parameter's `grad` the gradient of the weighted mean of all ranks' losses. `weight` is what
  /// this loss's own mean divides by, usually the samples in the share. A rank whose share is empty calls it
  /// too, with an undefined loss or the weight 0. A parameter that no rank's loss reaches keeps its `grad`.
  void backward(const Tensor& loss, double weight = 1, Site site = {});
  /// Adds a loss to the mean that the next `backward` takes. It sends nothing and leaves `grad` alone, so
  /// ranks may differ in how often they call it.
  void accumulate(const Tensor& loss, double weight = 1, Site site = {});

  /// Of the latest `backward`, or so far of one that is running.
  const Traffic& traffic() const;

 private:
  struct State;

  State& state() const;

  std::shared_ptr<State> state_;
};

}  // namespace reel::distributed
