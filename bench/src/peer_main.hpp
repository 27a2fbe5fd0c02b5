#pragma once

#include <map>
#include <string>

#include "record.hpp"

namespace reel::bench {

/// The `main` of a peer in C++: `PROGRAM WORKLOAD [--seconds S]` prints a line of JSON. OMP_NUM_THREADS sets
/// the threads. Each peer is a program of its own, so that OpenMP's threads never sit beside reel's.
int run_peer(const std::string& program, const std::string& version,
             const std::map<std::string, Record (*)(double seconds)>& workloads, int argc, char** argv);

}  // namespace reel::bench
