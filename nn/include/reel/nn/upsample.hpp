#pragma once

#include "reel/autograd/ops/functional/resizing.hpp"
#include "reel/nn/module.hpp"

namespace reel::nn {

/// The options of Upsample.
using UpsampleOptions = InterpolateOptions;

/// `interpolate` as a layer: `Upsample({.scale_factor = 2})`.
class Upsample : public Module {
 public:
  explicit Upsample(UpsampleOptions options);

  // The constructor's arguments.
  const UpsampleOptions& options() const { return options_; }

  Tensor forward(const Tensor& x) override { return interpolate(x, options_, call_site()); }
  std::string extra_repr() const override;

 private:
  UpsampleOptions options_;
};

}  // namespace reel::nn
