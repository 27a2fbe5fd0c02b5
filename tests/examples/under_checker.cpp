// Linked into a program, this has the mistake checker watch it, and fails it at the first finding.

#include <cstdlib>
#include <iostream>

#include "reel/inspect/checker.hpp"

namespace {

void fail_program(const reel::inspect::Finding& finding) {
  std::cerr << to_string(finding) << '\n';
  std::_Exit(EXIT_FAILURE);
}

// Not const, since it changes as it watches.
reel::inspect::Checker checker({.on_finding = fail_program});

}  // namespace
