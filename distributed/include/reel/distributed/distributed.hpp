#pragma once

// Collectives and data-parallel training, for the processes that mpirun starts. Link reel::distributed.

#include "reel/distributed/collectives.hpp"
#include "reel/distributed/data_parallel.hpp"
#include "reel/distributed/process_group.hpp"
