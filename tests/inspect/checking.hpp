#pragma once

#include <source_location>

#include "reel/amp/amp.hpp"
#include "reel/inspect/checker.hpp"
#include "reel/nn/nn.hpp"
#include "reel/optim/optim.hpp"
#include "support/tensors.hpp"

namespace reel::inspect::test {

/// Checks the rest of the scope, and at its end that the findings are the expected ones, each once.
class Expected {
 public:
  explicit Expected(std::vector<std::string> off = {})
      : checker_({.off = std::move(off), .on_finding = [](const Finding&) {}}) {}
  Expected(const Expected&) = delete;
  Expected& operator=(const Expected&) = delete;
  ~Expected() {
    std::string found;
    checker_.finish();
    for (const Finding& finding : checker_.findings())
      found += entry(finding.rule, finding.file, finding.line);
    CHECK_EQ(found, wanted_);
  }

  /// The line after the call is to have a finding of this rule.
  void next_line(const std::string& rule, std::source_location call = std::source_location::current()) {
    const std::string wanted = entry(rule, call.file_name(), static_cast<int>(call.line()) + 1);
    if (wanted_.find(wanted) == std::string::npos) wanted_ += wanted;
  }

 private:
  static std::string entry(const std::string& rule, const std::string& file, int line) {
    return rule + " at " + file + ':' + std::to_string(line) + '\n';
  }

  Checker checker_;
  std::string wanted_;
};

}  // namespace reel::inspect::test
