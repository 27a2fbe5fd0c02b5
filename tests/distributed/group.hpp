#pragma once

#include "reel/distributed/distributed.hpp"
#include "support/tensors.hpp"

namespace reel::test {

/// A fixture for tests that every rank runs. They hold on any number of ranks.
struct InGroup {
  InGroup() {
    distributed::init_process_group();
    rank = distributed::get_rank();
    ranks = distributed::get_world_size();
    manual_seed(0);
  }

  bool is_last() const { return rank == ranks - 1; }

  int rank = 0;
  int ranks = 1;
};

}  // namespace reel::test
