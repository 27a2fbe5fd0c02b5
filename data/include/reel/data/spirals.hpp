#pragma once

#include <cstdint>

#include "reel/core/generator.hpp"
#include "reel/data/batch.hpp"

namespace reel::data {

/// The options of spirals.
struct SpiralsOptions {
  /// In all; the classes share them evenly.
  std::int64_t points = 1500;
  std::int64_t classes = 3;
  /// The deviation of a point's angle, as a share of the angle between two arms.
  double noise = 0.1;
  /// The default generator when left out.
  Generator* generator = nullptr;
};

/// Spiral arms in the unit disc, one for each class, which no straight line separates: float32 points
/// [points, 2] and int64 labels [points].
Batch spirals(const SpiralsOptions& options = {});

}  // namespace reel::data
