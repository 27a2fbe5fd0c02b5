#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "reel/autograd/state_dict.hpp"
#include "reel/autograd/tensor.hpp"
#include "reel/optim/optimizer.hpp"

namespace reel::amp {

/// The options of GradScaler.
struct GradScalerOptions {
  double init_scale = 65536;
  /// Multiplies the scale after `growth_interval` iterations in a row without an overflow.
  double growth_factor = 2;
  /// Multiplies the scale after an iteration with an overflow.
  double backoff_factor = 0.5;
  std::int64_t growth_interval = 2000;
  /// When false, `scale` returns its argument, `step` is the optimizer's own, and the rest does nothing.
  bool enabled = true;
  /// `update` throws Error once this many iterations in a row were skipped. To know, it reads the count to
  /// the host, once in as many iterations while none is skipped. With 0 it never reads, and never stops.
  std::int64_t max_consecutive_skips = 100;
};

/// Keeps small float16 gradients from vanishing: the loss is multiplied by a scale before backward, and the
/// gradients are divided by it before the step. A step whose gradients are not finite is skipped.
///
///     scaler.scale(loss).backward();
///     scaler.step(optimizer);
///     scaler.update();
///
/// The scale, the counters and the decision to skip are on the device of the first loss. A call that is
/// refused changes nothing. Scalers move and do not copy.
class GradScaler {
 public:
  GradScaler() : GradScaler(GradScalerOptions{}) {}
  explicit GradScaler(const GradScalerOptions& options);
  GradScaler(GradScaler&& other) noexcept;
  GradScaler& operator=(GradScaler&& other) noexcept;
  ~GradScaler();

  /// The loss times the scale, in float32 if the loss has 16 bits.
  Tensor scale(const Tensor& loss, Site site = {});
  std::vector<Tensor> scale(const std::vector<Tensor>& losses, Site site = {});
  /// Divides the optimizer's gradients by the scale, for clipping or logging them. Call it at most once in an
  /// iteration, after the last backward and before `step`.
  void unscale(optim::Optimizer& optimizer, Site site = {});
  /// PyTorch's name for it.
  void unscale_(optim::Optimizer& optimizer, Site site = {}) { unscale(optimizer, site); }
  /// Unscales unless that is done, and steps unless one of this optimizer's gradients is not finite.
  void step(optim::Optimizer& optimizer, Site site = {});
  /// Only a disabled scaler takes a closure.
  Tensor step(optim::Optimizer& optimizer, const optim::Closure& closure, Site site = {});
  /// Ends the iteration, after all the optimizers' steps: lowers the scale, raises it or keeps it.
  void update(Site site = {});
  /// Ends the iteration with this scale. A tensor has one element, which is copied and not read.
  void update(double new_scale, Site site = {});
  void update(const Tensor& new_scale, Site site = {});

  // These read from the device.
  /// 1 when disabled.
  double get_scale(Site site = {}) const;
  /// The iterations in which a gradient was not finite: in all, and in a row up to the last `update`.
  std::int64_t skipped_steps(Site site = {}) const;
  std::int64_t consecutive_skips(Site site = {}) const;
  /// The first parameter whose gradient was not finite in the iteration that the last `update` ended, even if
  /// it has been clipped or cleared since: "head.weight", or without names "parameter 2 [10, 256]".
  std::optional<std::string> first_nonfinite(Site site = {}) const;

  /// A 0-d float32 copy of the scale on its device, which can be kept now and read later.
  Tensor scale_tensor(Site site = {}) const;
  /// Names for the messages: `scaler.set_parameter_names(model.named_parameters())`.
  void set_parameter_names(StateDict named_parameters);

  // The options. A changed one holds from the next `update`.
  bool is_enabled() const { return options_.enabled; }
  double get_growth_factor() const { return options_.growth_factor; }
  double get_backoff_factor() const { return options_.backoff_factor; }
  std::int64_t get_growth_interval() const { return options_.growth_interval; }
  void set_growth_factor(double factor);
  void set_backoff_factor(double factor);
  void set_growth_interval(std::int64_t interval);

  /// A copy of the scale, the factors, the interval and the counters; empty when disabled. Take it after
  /// `update`.
  StateDict state_dict() const;
  /// Takes all of it, or throws an Error that lists all that does not fit. A disabled scaler takes nothing.
  void load_state_dict(const StateDict& saved);

 private:
  struct State;

  State& state() const;
  void set_options(const GradScalerOptions& options);
  void unscale_for(const char* op, optim::Optimizer& optimizer, Site site);
  void end_iteration(const Tensor& new_scale, Site site);
  void stop_if_stalled(Site site);

  GradScalerOptions options_;
  std::unique_ptr<State> state_;
};

}  // namespace reel::amp
