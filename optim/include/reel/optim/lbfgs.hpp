#pragma once

#include <cstdint>
#include <optional>

#include "reel/optim/optimizer.hpp"

namespace reel::optim {

/// How LBFGS chooses a step's length.
enum class LineSearch : std::uint8_t { none, strong_wolfe };

/// The options of LBFGS.
struct LBFGSOptions {
  double lr = 1;
  /// The most iterations in one `step`.
  std::int64_t max_iter = 20;
  /// A `step` ends once it has called the closure this often. When left out, 5/4 of `max_iter`.
  std::optional<std::int64_t> max_eval = {};
  /// A `step` ends when no element of the gradient is larger than this.
  double tolerance_grad = 1e-7;
  /// It also ends when the loss, or every parameter, changes by less than this.
  double tolerance_change = 1e-9;
  /// How many iterations are remembered, at twice the parameters' memory each.
  std::int64_t history_size = 100;
  LineSearch line_search_fn = LineSearch::none;
  /// Climbs the gradient.
  bool maximize = false;
};

/// Limited-memory BFGS, a quasi-Newton method for a loss that is the same from call to call. Its `step` needs
/// a closure, and reads values to the host. It has one group, whose parameters share a device.
class LBFGS : public Optimizer {
 public:
  explicit LBFGS(const Params& params, const LBFGSOptions& options = {});

  bool needs_closure() const override { return true; }

 protected:
  void update(const Update& work) override;
  bool takes_groups() const override { return false; }
  std::vector<std::string> state_faults(std::size_t index, const StateDict& saved) const override;
};

}  // namespace reel::optim
