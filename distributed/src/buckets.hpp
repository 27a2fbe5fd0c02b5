#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "reel/distributed/data_parallel.hpp"
#include "transport.hpp"

namespace reel::distributed {

/// Adds up this rank's gradients, and sums them over the ranks a bucket at a time. One message for each
/// parameter would be all latency, and one for the model could not start before backward has ended.
///
/// Buckets are filled from the last parameter to the first, as backward usually goes. They leave in that
/// order on every rank, whatever its tape. A parameter is named by its place in the constructor's list.
class Buckets {
 public:
  Buckets(const std::vector<Tensor>& parameters, std::int64_t bucket_numel);

  /// Whether it was made for these, as they are now.
  bool fits(const std::vector<Tensor>& parameters) const;

  void add(std::size_t parameter, const Tensor& gradient, double weight);
  /// Nothing more will be added for it. Sends the buckets that this completes.
  void complete(std::size_t parameter, Traffic& traffic);
  /// Lets MPI move what has been sent.
  void make_progress();
  /// When all are complete: waits for the sums, adds them over `divisor` to the parameters' `grad`, and is
  /// empty again.
  void deliver(double divisor);

 private:
  struct Slot {
    Tensor parameter;
    DType dtype = float32;
    std::size_t bucket = 0;
    /// Views in the parameter's shape, of its bucket's `own` and `sums`.
    Tensor own = {};
    Tensor sum = {};
    bool has_gradient = false;
  };

  struct Bucket {
    std::vector<std::size_t> members = {};
    std::int64_t numel = 0;
    /// This rank's gradients, on their device. On the CPU it is the start of `message`.
    Tensor own = {};
    /// On the host: the gradients, and then a 1 for each member that has one.
    Tensor message = {};
    /// The same, summed over the ranks.
    Tensor sums = {};
    std::size_t complete_members = 0;
    std::unique_ptr<Transfer> transfer = {};
  };

  void allocate(Bucket& bucket);
  void send(Bucket& bucket);

  std::vector<Slot> slots_;
  std::vector<Bucket> buckets_;
  /// So many of the first buckets have left, and so many have come back.
  std::size_t sent_ = 0;
  std::size_t arrived_ = 0;
};

}  // namespace reel::distributed
