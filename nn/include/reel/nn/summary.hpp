#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <string>
#include <vector>

#include "reel/nn/module.hpp"

namespace reel::nn {

/// What a model holds and what shapes it gives. It prints as a table.
struct Summary {
  struct Row {
    std::string path;  ///< empty for the model itself
    std::string type;
    /// Of the outputs of its first call; none if it was not called.
    std::vector<Shape> output_shapes;
    /// The elements of the parameters in it and below it.
    std::int64_t parameters = 0;
  };

  std::vector<Row> rows;  ///< in the order of `named_modules`
  // Tied weights count once.
  std::int64_t parameters = 0;
  std::int64_t trainable_parameters = 0;
  std::int64_t bytes = 0;  ///< of the parameters and buffers
};

/// Runs the model once, in eval mode and on copies of its tensors. Those, its modes and the default generator
/// are afterwards as they were, also if it throws.
Summary summary(Module& model, const Tensor& input, Site site = {});
/// The same for a model with several inputs: `summary(model, [&] { model(x, mask); })`.
Summary summary(Module& model, const std::function<void()>& run);

/// The summary as a table.
std::string to_string(const Summary& summary);
std::ostream& operator<<(std::ostream& out, const Summary& summary);

}  // namespace reel::nn
