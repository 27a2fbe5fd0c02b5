#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "reel/data/prefetcher.hpp"
#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// The training split, step after step and epoch after epoch. A step's batches follow from its number alone,
/// so a resumed run needs no more, and a thread can load and augment images ahead.
class TrainingBatches {
 public:
  /// `first_step` counts from 0.
  TrainingBatches(const Experiment& experiment, std::int64_t first_step);

  /// The next step's, loaded. An epoch's last step may have fewer, and its last batch may be short.
  std::vector<Samples> next();

 private:
  std::vector<Samples> make(std::int64_t step);
  Tensor draw_order(Generator& generator) const;
  const Tensor& order_of(std::int64_t epoch);

  const Experiment& experiment_;
  std::int64_t step_;
  Tensor order_;
  std::int64_t epoch_ = 0;
  /// The random numbers that one order takes.
  std::uint64_t draws_per_epoch_ = 0;
  std::optional<detail::Prefetcher> ahead_;
};

}  // namespace reel::experiment
