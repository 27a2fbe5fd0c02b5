#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "reel/core/device.hpp"

namespace reel::inspect {

/// The part of a training step that an op belongs to.
enum class Phase : std::uint8_t { forward, backward, optimizer };
/// The phase's name.
std::string to_string(Phase phase);

/// All the calls of one op in one phase, with whatever ran inside them.
struct OpTotal {
  std::string name;
  Phase phase = Phase::forward;
  std::int64_t calls = 0;
  double seconds = 0;
  /// Those of matrix products, convolutions, attention and recurrences; a multiply-add is two.
  double flops = 0;
  /// Of the tensors that it took and gave. A view moves none.
  std::int64_t bytes = 0;
};

/// What a Profile keeps.
struct ProfileOptions {
  /// The trace ends after so many events, and the totals go on.
  std::int64_t max_trace_events = 100'000;
};

/// What a Profiler has measured. Several, one after another, add to the same profile.
class Profile {
 public:
  explicit Profile(const ProfileOptions& options = {});
  /// Leaves `other` empty.
  Profile(Profile&& other);  // NOLINT(performance-noexcept-move-constructor): it makes an empty profile
  /// Exchanges the two.
  Profile& operator=(Profile&& other) noexcept;
  ~Profile();

  /// The slowest first.
  std::vector<OpTotal> ops() const;
  /// The time inside the profilers' scopes, also between ops.
  double seconds() const;
  /// The most that tensors have held on the device, with those that were there before.
  std::int64_t peak_bytes(Device device = {}) const;

  /// JSON for Perfetto and chrome://tracing, with the modules, their ops, and the ops inside each gradient.
  void write_chrome_trace(std::ostream& out) const;

 private:
  friend std::string to_string(const Profile& profile);
  friend class Profiler;
  class Recorder;

  std::unique_ptr<Recorder> recorder_;
};

/// A table of the ops, and the peak memory.
std::string to_string(const Profile& profile);
std::ostream& operator<<(std::ostream& out, const Profile& profile);

}  // namespace reel::inspect
