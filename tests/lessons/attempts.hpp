#pragma once

#include <string>
#include <vector>

namespace lessons {

enum class Answer { shipped, solution, wrong };

/// A lesson, with one answer to its exercise.
struct Attempt {
  std::string lesson;  ///< "1_views"
  Answer answer;
  void (*run)();
  std::string hint;  ///< for a wrong answer, words that the verdict must have
};

/// Defined in the file that attempts.cmake writes.
std::vector<Attempt> attempts();

}  // namespace lessons
