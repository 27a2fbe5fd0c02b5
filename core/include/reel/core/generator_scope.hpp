#pragma once

#include "reel/core/generator.hpp"

namespace reel {

/// Gives this thread a default generator of its own, until the end of the scope. What it draws, and its
/// `manual_seed`, then neither depend on other threads nor disturb them.
class GeneratorScope {
 public:
  [[nodiscard]] explicit GeneratorScope(std::uint64_t seed) : GeneratorScope(RandomState{seed, 0}) {}
  [[nodiscard]] explicit GeneratorScope(RandomState state);
  GeneratorScope(const GeneratorScope&) = delete;
  GeneratorScope& operator=(const GeneratorScope&) = delete;
  ~GeneratorScope();

 private:
  Generator generator_;
  Generator* outer_;
};

}  // namespace reel
