#include "peer_main.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>
#include <exception>

#include "timing.hpp"

namespace reel::bench {

int run_peer(const std::string& program, const std::string& version,
             const std::map<std::string, Record (*)(double)>& workloads, int argc, char** argv) {
  std::string workload;
  double seconds = 1;
  CLI::App app("Times one workload and prints a line of JSON.", program);
  app.add_option("workload", workload)->required()->check(CLI::IsMember(workloads));
  app.add_option("--seconds", seconds, "How long to take samples")->check(CLI::Range(0.001, 3600.0));
  try {
    app.parse(argc, argv);
    Record record;
    record.add("workload", workload).add("version", version).merge(workloads.at(workload)(seconds));
    fmt::print("{}\n", record.add("peak_resident_mb", peak_resident_mb()).json());
    return 0;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", program, error.what());
    return 1;
  }
}

}  // namespace reel::bench
