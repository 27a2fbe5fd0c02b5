#pragma once

#include <cstdint>

#include "reel/core/generator.hpp"

namespace reel::experiment {

/// What draws random numbers apart from the model. A changed model thus sees the same batches.
enum class Stream : std::uint8_t { data = 1, shuffling = 2, augmenting = 3 };

/// Each stream starts at its own far-off place in the seed's sequence, so no two share numbers.
inline Generator generator_for(Stream stream, std::uint64_t seed) {
  Generator generator;
  generator.set_state({.seed = seed, .offset = static_cast<std::uint64_t>(stream) << 60U});
  return generator;
}

}  // namespace reel::experiment
