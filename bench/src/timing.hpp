#pragma once

#include <cstdint>
#include <functional>

namespace reel::bench {

/// Seconds for one call.
struct Timing {
  double median;
  double best;
};

/// Warms up, then takes samples for about `seconds`. `run(n)` makes n calls and returns when their results
/// are ready. peers/timing.py does the same for the peers.
Timing measure(double seconds, const std::function<void(std::int64_t)>& run);

/// The most memory that this program has had resident; 0 where the system does not tell.
double peak_resident_mb();

}  // namespace reel::bench
