#ifdef REEL_MPI_LIBRARY

#include "mpi/library.hpp"

#include <dlfcn.h>

#include <filesystem>

#include "reel/core/fail.hpp"

namespace reel::distributed::mpi {
namespace {

void* open_library() {
  constexpr int flags = RTLD_NOW | RTLD_GLOBAL;  // MPI's plug-ins look for its symbols
  // By name first, which follows LD_LIBRARY_PATH and finds one that the program has linked.
  const std::string name = std::filesystem::path(REEL_MPI_LIBRARY).filename().string();
  void* library = ::dlopen(name.c_str(), flags);
  if (!library) library = ::dlopen(REEL_MPI_LIBRARY, flags);
  if (library) return library;
  fail(
      "init_process_group: {} cannot be opened ({}); install the MPI that reel was built with, or add its "
      "folder to LD_LIBRARY_PATH",
      name, ::dlerror());
}

}  // namespace

void* find(const char* name) {
  static void* const library = open_library();
  // A program that links MPI has its own copies of the variables, and the library uses those.
  void* address = ::dlsym(RTLD_DEFAULT, name);
  if (!address) address = ::dlsym(library, name);
  if (!address) fail("MPI's library has no {}; install the MPI that reel was built with", name);
  return address;
}

}  // namespace reel::distributed::mpi

#endif
