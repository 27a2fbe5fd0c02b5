#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "reel/core/array.hpp"
#include "reel/distributed/collectives.hpp"

// What the layer needs of MPI. It moves the host's memory, and trusts that all ranks make the same calls.

namespace reel::distributed {

/// A reduction that has begun.
class Transfer {
 public:
  virtual ~Transfer() = default;

  /// MPI has no thread of its own, so asking is also what moves the data.
  virtual bool is_done() = 0;
  virtual void wait() = 0;
};

struct Place {
  int rank = 0;
  int size = 1;
};

/// Who takes part in a call. Calls are matched in order within a channel, and never between two.
enum class Channel : std::uint8_t {
  world,
  buckets,  ///< all ranks again, so that a hook may make a call of its own during backward
  host
};

class Transport {
 public:
  virtual ~Transport() = default;

  virtual Place place(Channel channel) const = 0;

  /// Between two contiguous arrays of one size, of 32 or 64 bits an element. `avg` sums.
  virtual std::unique_ptr<Transfer> all_reduce(const Array& out, const Array& in, ReduceOp op,
                                               Channel channel) = 0;
  virtual void broadcast(std::span<std::byte> bytes, int root) = 0;
  /// `out` has room for each rank's `in`.
  virtual void all_gather(std::span<std::byte> out, std::span<const std::byte> in, Channel channel) = 0;

  /// Whether a call was left half done, so that the other ranks cannot be met again.
  virtual bool is_broken() const = 0;
  virtual void mark_broken() = 0;
  /// Ends MPI, unless the program has started it itself.
  virtual void close() = 0;
};

/// Throws Error, with the reason, if MPI cannot be used.
std::unique_ptr<Transport> start_mpi();

/// Null in a group of one.
Transport* transport();

/// Spans the messages that follow a meeting. If an exception comes before `end`, the other ranks are waiting
/// for those, and will never come to another meeting.
class UnderWay {
 public:
  [[nodiscard]] UnderWay() = default;
  UnderWay(const UnderWay&) = delete;
  UnderWay& operator=(const UnderWay&) = delete;
  ~UnderWay() {
    if (!has_ended_ && transport()) transport()->mark_broken();
  }

  void end() { has_ended_ = true; }

 private:
  bool has_ended_ = false;
};

/// Comes to meetings until all other ranks are leaving too.
void meet_to_leave();

}  // namespace reel::distributed
