#include "reel/distributed/process_group.hpp"

#include <sched.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>
#include <vector>

#include "reel/core/fail.hpp"
#include "reel/kernels/cuda.hpp"
#include "reel/kernels/runtime.hpp"
#include "transport.hpp"

namespace reel::distributed {
namespace {

struct Group {
  std::unique_ptr<Transport> transport;
  Place in_world;
  Place on_host;
};
constinit Group group;

/// How many processes the launcher says it has started: Open MPI's, or one that speaks PMI, as MPICH's does.
std::optional<long> announced_size() {
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const char* size = std::getenv(variable)) return std::strtol(size, nullptr, 10);
  }
  return {};
}

/// This process's cores, divided by the ranks that may run on any of them. mpirun may have bound each to a
/// core, to a socket or to nothing.
int own_part_of_cores() {
#ifdef __linux__
  cpu_set_t own{};
  ::sched_getaffinity(0, sizeof(own), &own);
  std::vector<cpu_set_t> all(group.on_host.size);
  group.transport->all_gather(std::as_writable_bytes(std::span(all)), std::as_bytes(std::span(&own, 1)),
                              Channel::host);
  int sharers = 0;
  for (cpu_set_t& other : all) {
    CPU_AND(&other, &other, &own);
    sharers += CPU_COUNT(&other) > 0 ? 1 : 0;
  }
  if (sharers > 0) return CPU_COUNT(&own) / sharers;
#endif
  return get_num_threads() / group.on_host.size;
}

void leave_at_exit() {
  try {
    destroy_process_group();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): mpirun ends a job whose rank exits so
  }
}

}  // namespace

Transport* transport() { return group.transport.get(); }

void init_process_group() {
  const std::optional<long> announced = announced_size();
  const bool has_company = announced ? *announced > 1 : std::getenv("PMIX_RANK") != nullptr;
  if (group.transport || !has_company) return;

  std::unique_ptr<Transport> started = start_mpi();
  const Place in_world = started->place(Channel::world);
  if (announced && *announced != in_world.size) {
    started->close();
    fail(
        "init_process_group: {} processes were started, and MPI finds {}; use the mpirun of the MPI that "
        "reel was built with",
        *announced, in_world.size);
  }
  const Place on_host = started->place(Channel::host);
  group = {std::move(started), in_world, on_host};
  std::atexit(leave_at_exit);
  if (const int own = std::max(own_part_of_cores(), 1); own < get_num_threads()) set_num_threads(own);
}

void destroy_process_group() {
  // A broken rank cannot reach the others. It exits without ending MPI, and for that mpirun ends the job.
  if (group.transport && !group.transport->is_broken()) {
    meet_to_leave();
    group.transport->close();
  }
  group = {};
}

int get_rank() { return group.in_world.rank; }
int get_world_size() { return group.in_world.size; }
int get_local_rank() { return group.on_host.rank; }
int get_local_world_size() { return group.on_host.size; }

Device local_device() {
  if (const int count = cuda::device_count(); count > 0) {
    const Device own = Device::cuda(get_local_rank() % count);
    if (cuda::why_unavailable(own).empty()) return own;
  }
  return Device::best();
}

}  // namespace reel::distributed
