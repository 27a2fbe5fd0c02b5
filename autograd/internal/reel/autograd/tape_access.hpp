#pragma once

#include <memory>
#include <vector>

#include "reel/autograd/observer.hpp"

// What the stepper and the mistake checker need to know of the tape, beyond the public interface.

namespace reel::detail {

struct TapeAccess {
  struct Saved {
    enum Kind : std::uint8_t { input, output, by_product };
    Kind kind;
    int index;
    Tensor value;
  };
  /// What the node kept for its gradient; nothing if that has been released or overwritten.
  static std::vector<Saved> saved(const GradFn& node);
  /// Where the tensor's gradient goes. Unlike `grad_fn`, it gives a leaf's AccumulateGrad too.
  static std::pair<GradFn, int> edge(const Tensor& tensor);
  /// The tensor that a view looks into; undefined for any other.
  static Tensor base(const Tensor& tensor);
  /// No node that exists has a higher number.
  static std::uint64_t latest_sequence();
  /// Whether it stands for a plain number of the program's.
  static bool is_number(const Tensor& tensor);
  /// Whether every other handle to the tensor has gone.
  static bool is_last_handle(const Tensor& tensor);
};

/// What `Tensor::backward` does, a node at a time.
class BackwardPass {
 public:
  BackwardPass(const Tensor& output, const Tensor& gradient, const BackwardOptions& options, Site site);
  BackwardPass(const BackwardPass&) = delete;
  BackwardPass& operator=(const BackwardPass&) = delete;
  ~BackwardPass();

  /// The node that `step` will run; null at the end.
  GradFn next() const;
  void step();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reel::detail
