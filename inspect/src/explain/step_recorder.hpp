#pragma once

#include "reel/autograd/observer.hpp"
#include "reel/inspect/stepper.hpp"

namespace reel::inspect {

/// Gathers the events of one node into a Step. Those of a pass that runs inside the node are left out.
class StepRecorder : public Observer {
 public:
  void pass_begin(const PassEvent&) override { inner_passes_ += step_.node ? 1 : 0; }
  void pass_end(const PassEvent&) override { inner_passes_ -= inner_passes_ > 0 ? 1 : 0; }
  void backward_begin(const BackwardEvent& event) override;
  void backward_end(const BackwardEvent& event) override;
  void gradient_delivered(const DeliveryEvent& event) override;

  /// Once the node's gradients have been delivered.
  Step take();

 private:
  int inner_passes_ = 0;
  Step step_;
  std::vector<std::pair<GradFn, int>> next_;
  std::vector<Tensor> undelivered_;  ///< for each input
  std::size_t input_ = 0;            ///< they are delivered in order
};

}  // namespace reel::inspect
