#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "reel/data/prefetcher.hpp"
#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// Which part of every batch a process takes.
struct Share {
  int rank = 0;
  int ranks = 1;

  static Share of_this_rank();
};

/// The samples in a step, counted from 0, on all ranks together.
std::int64_t samples_in_step(const Plan& plan, std::int64_t step);

/// The training split, step after step and epoch after epoch. A step's batches follow from its number alone,
/// so a resumed run needs no more, and a thread can load and augment images ahead.
class TrainingBatches {
 public:
  /// `first_step` counts from 0.
  TrainingBatches(const Experiment& experiment, std::int64_t first_step, Share share = {});

  /// The next step's, loaded. An epoch's last step may have fewer, and its last batch may be short. An empty
  /// share of a batch is left out.
  std::vector<Samples> next();

 private:
  std::vector<Samples> make(std::int64_t step);
  /// Where in a batch of that size the share starts, and its size.
  std::pair<std::int64_t, std::int64_t> share_of(std::int64_t size) const;
  Tensor draw_order(Generator& generator) const;
  const Tensor& order_of(std::int64_t epoch);

  const Experiment& experiment_;
  std::int64_t step_;
  Share share_;
  std::int64_t smallest_share_ = 1;
  /// The random numbers that augmenting one image takes, where ranks must skip each other's.
  std::uint64_t draws_per_image_ = 0;
  Tensor order_;
  std::int64_t epoch_ = 0;
  /// The random numbers that one order takes.
  std::uint64_t draws_per_epoch_ = 0;
  std::optional<detail::Prefetcher> ahead_;
};

}  // namespace reel::experiment
