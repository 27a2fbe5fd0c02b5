#pragma once

#include <mpi.h>

// MPI's library is opened when a group starts. Linking it would cost every process its start-up time, and
// stop it where MPI is missing.

namespace reel::distributed::mpi {

/// The address of a function or a variable. Throws Error if the library cannot be opened, or lacks the name.
void* find(const char* name);

}  // namespace reel::distributed::mpi

/// Calls a function of mpi.h: `REEL_MPI(MPI_Comm_rank)(world, &rank)`.
#define REEL_MPI(function)                                                                \
  ([] {                                                                                   \
    static const auto found =                                                             \
        reinterpret_cast<decltype(&function)>(::reel::distributed::mpi::find(#function)); \
    return found;                                                                         \
  }())

// In Open MPI, constants such as MPI_FLOAT are the addresses of the library's variables.
#ifdef OPEN_MPI
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) static_cast<type>(::reel::distributed::mpi::find(#global))
#endif
