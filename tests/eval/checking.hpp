#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <sstream>

#include "reel/core/generator.hpp"
#include "reel/eval/session.hpp"

namespace reel::eval::test {

/// Runs `setup` and then each program. A line that ends in `# RULE` must have that finding, once, and there
/// must be no others.
inline void check_findings(const std::string& setup, std::initializer_list<std::string> programs) {
  for (const std::string& program : programs) {
    const std::string source = setup + '\n' + program;
    std::string wanted;
    std::istringstream lines(source);
    int number = 0;
    for (std::string line; std::getline(lines, line);) {
      ++number;
      if (const std::size_t mark = line.find("# "); mark != std::string::npos)
        wanted += std::to_string(number) + ' ' + line.substr(mark + 2) + "; ";
    }

    std::ostringstream printed;
    inspect::Checker checker({.on_finding = [](const inspect::Finding&) {}});
    manual_seed(0);
    INFO(source);
    CHECK_NOTHROW(run_program(source, {&printed}));
    checker.finish();
    std::vector<inspect::Finding> findings = checker.findings();
    std::ranges::sort(findings, {},
                      [](const inspect::Finding& found) { return std::pair(found.line, found.rule); });
    std::string found;
    for (const inspect::Finding& finding : findings)
      found += std::to_string(finding.line) + ' ' + finding.rule + "; ";
    CHECK_EQ(found, wanted);
  }
}

}  // namespace reel::eval::test
