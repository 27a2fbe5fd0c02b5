#pragma once

#include "reel/optim/optimizer.hpp"
#include "value.hpp"

namespace reel::eval {

/// `torch.optim.Optimizer`
class OptimizerObject : public Object {
 public:
  explicit OptimizerObject(std::unique_ptr<optim::Optimizer> optimizer) : optimizer_(std::move(optimizer)) {}

  std::string type_name() const override { return optimizer_->name(); }
  optim::Optimizer& optimizer() const { return *optimizer_; }

 private:
  std::unique_ptr<optim::Optimizer> optimizer_;
};

}  // namespace reel::eval
