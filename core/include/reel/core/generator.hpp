#pragma once

#include <atomic>
#include <cstdint>

namespace reel {

/// All that a Generator is: the n-th random number is a function of the seed and n (Philox).
struct RandomState {
  std::uint64_t seed = 0;
  std::uint64_t offset = 0;
  friend bool operator==(const RandomState&, const RandomState&) = default;
};

/// A stream of random numbers that does not depend on the device or on the number of threads.
class Generator {
 public:
  explicit Generator(std::uint64_t seed = 0) : seed_(seed) {}
  Generator(const Generator& other) { set_state(other.get_state()); }
  Generator& operator=(const Generator& other) {
    if (this != &other) set_state(other.get_state());
    return *this;
  }

  /// Restarts the stream from this seed.
  Generator& manual_seed(std::uint64_t seed) {
    set_state({.seed = seed});
    return *this;
  }
  /// The seed.
  std::uint64_t initial_seed() const { return seed_; }
  // To save the place in the stream, and to go back to it.
  RandomState get_state() const { return {seed_, offset_}; }
  void set_state(RandomState state) {
    seed_ = state.seed;
    offset_ = state.offset;
  }

  /// Reserves the next `count` numbers, and returns the state at the first of them.
  RandomState advance(std::uint64_t count) { return {seed_, offset_.fetch_add(count)}; }

 private:
  std::atomic<std::uint64_t> seed_{0};
  std::atomic<std::uint64_t> offset_{0};
};

/// The generator that ops use when they are given none. Its seed starts at 0.
Generator& default_generator();
/// Restarts the default generator from this seed.
void manual_seed(std::uint64_t seed);

}  // namespace reel
