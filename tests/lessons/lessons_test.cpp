#include <doctest/doctest.h>

#include <iostream>
#include <map>
#include <sstream>

#include "lessons/attempts.hpp"
#include "reel/inspect/checker.hpp"

namespace {

using lessons::Answer;
using lessons::Attempt;

class CapturedOutput {
 public:
  CapturedOutput() { std::cout.rdbuf(printed_.rdbuf()); }
  CapturedOutput(const CapturedOutput&) = delete;
  CapturedOutput& operator=(const CapturedOutput&) = delete;
  ~CapturedOutput() { std::cout.rdbuf(console_); }

  std::string text() const { return printed_.str(); }

 private:
  std::ostringstream printed_;
  std::streambuf* console_ = std::cout.rdbuf();
};

/// Runs the lesson, and returns what it says of its exercise, on one line.
std::string verdict_on(const Attempt& attempt) {
  const CapturedOutput output;
  attempt.run();
  const std::string printed = output.text();
  std::istringstream words(printed.substr(printed.rfind("Exercise:")));
  std::string verdict;
  for (std::string word; words >> word;) verdict += (verdict.empty() ? "" : " ") + word;
  return verdict;
}

std::vector<Attempt> attempts_with(Answer answer) {
  std::vector<Attempt> chosen = lessons::attempts();
  std::erase_if(chosen, [&](const Attempt& attempt) { return attempt.answer != answer; });
  REQUIRE_GE(chosen.size(), 8);
  return chosen;
}

}  // namespace

TEST_CASE("the solution on each page is right") {
  for (const Attempt& attempt : attempts_with(Answer::solution)) {
    INFO(attempt.lesson);
    CHECK_EQ(verdict_on(attempt), "Exercise: right.");
  }
}

TEST_CASE("the shipped answers, and plausible wrong ones, get a hint") {
  for (const Answer answer : {Answer::shipped, Answer::wrong}) {
    for (const Attempt& attempt : attempts_with(answer)) {
      const std::string verdict = verdict_on(attempt);
      INFO(attempt.lesson, " says '", verdict, "', and should hint '", attempt.hint, "'");
      CHECK(verdict.starts_with("Exercise: not yet. "));
      CHECK_NE(verdict.find(attempt.hint), std::string::npos);
    }
  }
}

TEST_CASE("the checker finds only the mistakes that a lesson makes on purpose") {
  std::map<std::string, std::string> on_purpose = {{"4_broadcasting", "reduced-axis-broadcast"},
                                                   {"5_accumulation", "missing-zero-grad"},
                                                   {"8_loss_scaling", "fp16-without-scaler"}};
  for (const Answer answer : {Answer::shipped, Answer::solution}) {
    // Only a right answer gets as far as the scale that is meant to overflow.
    if (answer == Answer::solution) on_purpose["8_loss_scaling"] += " non-finite";
    for (const Attempt& attempt : attempts_with(answer)) {
      reel::inspect::Checker checker({.on_finding = [](const reel::inspect::Finding&) {}});
      verdict_on(attempt);
      std::string rules;
      std::string report;
      checker.finish();
      for (const reel::inspect::Finding& finding : checker.findings()) {
        rules += (rules.empty() ? "" : " ") + finding.rule;
        report += to_string(finding) + '\n';
      }
      INFO(attempt.lesson, ": ", report);
      CHECK_EQ(rules, on_purpose[attempt.lesson]);
    }
  }
}
