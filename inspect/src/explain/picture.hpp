#pragma once

#include <memory>
#include <string>
#include <vector>

#include "reel/autograd/tensor.hpp"

namespace reel::inspect {

/// What is kept of a tensor in order to show it.
struct Snapshot {
  Shape shape;
  DType dtype = float32;
  bool is_whole = false;  ///< whether `text` lists the values, or sums them up
  std::string text;

  /// The heat map: the top left corners of the first few matrices.
  std::int64_t planes = 0;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> cells;
};

/// Null for an undefined tensor.
using Picture = std::shared_ptr<const Snapshot>;

/// Call it where ops are neither recorded nor observed.
Picture picture_of(const Tensor& x);
/// "None" for no picture.
std::string text_of(const Picture& picture);
/// Whether the values fit in a formula or in a box of the graph.
bool is_short(const Picture& picture);
std::int64_t count_in(const Picture& picture);

}  // namespace reel::inspect
