#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "reel/autograd/op.hpp"
#include "reel/autograd/site.hpp"
#include "reel/core/ref.hpp"

namespace reel {

namespace detail {
class Node;
struct TapeAccess;
}  // namespace detail

/// A pointer to a node of the tape: the record of one op, which can hand a gradient back to its inputs.
class GradFn {
 public:
  GradFn() = default;
  GradFn(std::nullptr_t) {}
  explicit GradFn(Ref<detail::Node> node) : node_(std::move(node)) {}

  explicit operator bool() const { return static_cast<bool>(node_); }
  friend bool operator==(const GradFn&, const GradFn&) = default;
  /// Throws Error when there is no node.
  const GradFn* operator->() const;

  /// "MeanBackward"; for the node that fills a leaf's `grad`, "AccumulateGrad".
  std::string name() const;
  /// The op that made the node.
  const Op& op() const;
  /// Where the program called that op.
  Site site() const;
  /// Nodes are numbered as they are made, and backward runs the highest number first.
  std::uint64_t sequence_nr() const;
  /// For each input, the node that made it and which of that node's results it was. The node is null where
  /// the input needs no gradient.
  std::vector<std::pair<GradFn, int>> next_functions() const;
  /// What the op kept for its gradient. Throws Error once backward has released it.
  std::vector<Tensor> saved_values() const;
  /// For AccumulateGrad, its leaf, while that lives; else undefined.
  Tensor variable() const;

 private:
  friend struct detail::TapeAccess;

  const detail::Node& node() const;

  Ref<detail::Node> node_;
};

/// Names a hook on a tensor's gradient. The hook stays when the handle goes.
class HookHandle {
 public:
  HookHandle() = default;
  HookHandle(Ref<detail::Counted> hook) : hook_(std::move(hook)) {}

  /// The hook is not called again.
  void remove() const;

 private:
  Ref<detail::Counted> hook_;
};

}  // namespace reel
