#pragma once

#include "reel/core/device.hpp"
#include "reel/core/error.hpp"

// The processes of one job, each with a number: its rank. A program that has joined no group is rank 0 of 1.
// In a process, one thread at a time may use this layer.

namespace reel::distributed {

/// Whether reel was built with MPI.
bool is_available();

/// Joins the processes that mpirun started with this one, and lowers `get_num_threads` to this rank's part of
/// the cores. It does not load MPI in a process that was started alone, and does nothing a second time.
/// Throws Error if there are other processes and MPI cannot be used.
void init_process_group();
/// Waits until all ranks have come here, and leaves the group for good. The program's exit does it too.
void destroy_process_group();

/// From 0 up to and without `get_world_size`.
int get_rank();
/// The number of ranks.
int get_world_size();
/// The same among the ranks on this host.
int get_local_rank();
/// The number of ranks on this host.
int get_local_world_size();

/// The GPU whose index is the local rank, or the CPU where there is none. Ranks share GPUs if these are too
/// few.
Device local_device();

/// The ranks have not made the same call with the same kind of arguments. All of them get it, with the same
/// message, and the group can go on.
class MismatchError : public Error {
 public:
  using Error::Error;
};

/// Another rank has left the group, so the call could never end.
class RankEndedError : public Error {
 public:
  using Error::Error;
};

}  // namespace reel::distributed
