#include "reel/experiment/dataset.hpp"

namespace reel::experiment {

Samples Samples::take(const Tensor& positions) const {
  const auto from = [&](const Tensor& all) {
    return all.defined() ? all.index_select(0, positions) : Tensor();
  };
  return {from(input), from(target), from(lengths), from(ids)};
}

Samples Dataset::loaded(Samples samples) const {
  if (load) samples.input = load(samples.input);
  return samples;
}

}  // namespace reel::experiment
