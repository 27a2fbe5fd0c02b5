#include "reel/core/generator.hpp"

#include <utility>

#include "reel/core/generator_scope.hpp"

namespace reel {
namespace {

constinit thread_local Generator* scoped_generator = nullptr;

}  // namespace

Generator& default_generator() {
  static Generator generator;
  return scoped_generator ? *scoped_generator : generator;
}

void manual_seed(std::uint64_t seed) { default_generator().manual_seed(seed); }

GeneratorScope::GeneratorScope(RandomState state) : outer_(std::exchange(scoped_generator, &generator_)) {
  generator_.set_state(state);
}

GeneratorScope::~GeneratorScope() { scoped_generator = outer_; }

}  // namespace reel
