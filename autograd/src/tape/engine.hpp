#pragma once

#include <functional>
#include <map>
#include <unordered_set>
#include <vector>

#include "tape/node.hpp"

namespace reel::detail {

/// One pass backward over the tape.
///
/// A node may run once all its gradients have arrived, and they come only from nodes that were made after
/// it. So it is enough always to run the pending node with the highest number: no sorting, no recursion.
class Engine {
 public:
  Engine(bool retain_graph, bool create_graph) : retain_graph_(retain_graph), create_graph_(create_graph) {}

  /// Starts the pass at `output`. The gradient may be undefined for an output of one element.
  void seed(const char* caller, const Tensor& output, const Tensor& gradient);
  /// After `seed`: runs only what leads to these edges, and collects their gradients in place of adding
  /// anything to leaves.
  void collect_at(std::vector<Edge> targets);

  /// Runs the next node. Returns false when there is none.
  bool step();
  void run() {
    while (step()) {
    }
  }

  /// The node that `step` will run; null when there is none.
  Ref<Node> next() const { return pending_.empty() ? nullptr : pending_.begin()->second.node; }

  /// For each target; undefined where no gradient came.
  std::vector<Tensor>& collected() { return collected_; }

 private:
  struct Pending {
    Ref<Node> node;
    ShortList<Tensor, 1> grads;  // for each of the node's results
  };

  void deliver(const Edge& edge, Tensor grad);
  void collect(const Pending& pending);
  bool is_needed(const Edge& edge) const {
    return edge && (targets_.empty() || needed_.contains(edge.node.get()));
  }

  // By the node's number, highest first.
  std::map<std::uint64_t, Pending, std::greater<>, PoolAllocator<std::pair<const std::uint64_t, Pending>>>
      pending_;
  bool retain_graph_;
  bool create_graph_;

  std::vector<Edge> targets_;
  std::vector<Tensor> collected_;
  std::unordered_set<const Node*> needed_;
};

}  // namespace reel::detail
