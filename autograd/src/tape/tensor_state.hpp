#pragma once

#include <mutex>

#include "tape/node.hpp"

namespace reel::detail {

struct Retention;

/// What all the handles to one Tensor share.
struct TensorState : Counted {
  explicit TensorState(Array&& values) : array(std::move(values)) {}
  ~TensorState() override;

  Array array;
  /// To the op that made it or, for a leaf that requires grad, to its Accumulator. Read it with `edge_of`.
  Edge edge;
  Tensor grad;
  /// Kept while the leaf is frozen, since tapes may still point at it.
  Ref<Node> accumulator;
  Ref<Retention> retention;
  /// A C++ number on its way into an op, which counts for less in choosing the result's dtype.
  bool is_number = false;

  // For a view; see views_and_writes.hpp.
  Ref<TensorState> base;
  /// The number of the base's node when `edge` was built.
  std::uint64_t base_sequence = 0;
  /// Counts `set_data`, which leaves the tensor's views behind; and the base's count when this view was made.
  std::uint32_t generation = 0;
  std::uint32_t base_generation = 0;
  /// A view that was made while nothing was recorded takes no part in the tape.
  bool is_unrecorded_view = false;

  void forget_base() {
    base = nullptr;
    is_unrecorded_view = false;
  }
};

/// The value of a tensor that `is_number`.
Scalar number_of(const Tensor& number);

/// Brings a stale view's edge up to date first.
const Edge& edge_of(TensorState& state);

/// The end of a path through the tape: adds what arrives to a leaf's `grad`.
class Accumulator final : public Node {
 public:
  explicit Accumulator(TensorState& owner);
  void backward(const BackwardStep& step) override;

  /// Null for any other node.
  static Accumulator* at(const Edge& edge);

  /// Not owned; the leaf clears it when it goes.
  TensorState* leaf;

 private:
  std::mutex mutex_;  // several threads may run backward into one weight
};

/// `total += addend`, in place if no one else can see the memory and the sum need not be recorded.
void add_gradient(Tensor& total, const Tensor& addend);
/// Whether this handle is the only way to the tensor's memory.
bool is_sole_owner(const Tensor& tensor);

}  // namespace reel::detail
