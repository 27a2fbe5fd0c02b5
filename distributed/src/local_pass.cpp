// The engine runs the newest node first, and a parameter's own node is as old as the model. So every `grad`
// is filled, and every hook on a parameter called, only at the very end of a pass: too late to send anything
// meanwhile. Instead this counts the edges into each parameter beforehand, and watches the deliveries.

#include "local_pass.hpp"

#include <cstdint>
#include <unordered_map>
#include <unordered_set>

#include "reel/autograd/gradient_hooks.hpp"
#include "reel/autograd/tape_access.hpp"
#include "reel/autograd/timing.hpp"
#include "reel/core/fail.hpp"

namespace reel::distributed {
namespace {

using detail::TapeAccess;

/// Takes the parameters' `grad` away until the end of the scope.
class GradsAside {
 public:
  explicit GradsAside(const std::vector<Tensor>& parameters) : parameters_(parameters) {
    for (const Tensor& parameter : parameters) {
      grads_.push_back(parameter.grad());
      parameter.set_grad({});
    }
  }
  GradsAside(const GradsAside&) = delete;
  GradsAside& operator=(const GradsAside&) = delete;
  ~GradsAside() {
    for (std::size_t i = 0; i < grads_.size(); ++i) parameters_[i].set_grad(grads_[i]);
  }

 private:
  const std::vector<Tensor>& parameters_;
  std::vector<Tensor> grads_;
};

/// A Timer is an observer that keeps no values, so the engine still reuses the gradients' memory.
class Watcher final : public detail::Timer {
 public:
  Watcher(const Tensor& loss, const std::vector<Tensor>& parameters, const GradientReceiver& receiver)
      : parameters_(parameters),
        receiver_(receiver),
        edges_left_(parameters.size()),
        is_complete_(parameters.size()) {
    for (std::size_t i = 0; i < parameters.size(); ++i)
      place_of_node_[TapeAccess::edge(parameters[i]).first.sequence_nr()] = i;
    count_edges(TapeAccess::edge(loss).first);
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      if (edges_left_[i] == 0) complete(i, {});
    }
  }

  /// Those with a hook, and those to which some edge has brought nothing, have waited for their `grad`.
  void complete_the_rest() {
    for (std::size_t i = 0; i < parameters_.size(); ++i) {
      if (!is_complete_[i]) complete(i, parameters_[i].grad());
    }
  }

  void pass_begin(const PassEvent& pass) override { passes_fill_leaves_.push_back(pass.fills_leaves); }
  void pass_end(const PassEvent&) override { passes_fill_leaves_.pop_back(); }
  void backward_end(const BackwardEvent&) override { receiver_.on_node(); }

  void gradient_delivered(const DeliveryEvent& delivery) override {
    const auto found = place_of_node_.find(delivery.node.sequence_nr());
    if (found == place_of_node_.end() || !passes_fill_leaves_.back()) return;
    if (passes_fill_leaves_.size() > 1) {
      fail(
          "DistributedDataParallel: a hook or a Function has run a backward of its own into a parameter, "
          "whose gradient may have been sent already; use autograd::grad or autograd::checkpoint there");
    }
    const std::size_t place = found->second;
    if (--edges_left_[place] > 0 || detail::has_gradient_hooks(parameters_[place])) return;
    if (delivery.waiting.defined()) receiver_.on_term(place, delivery.waiting);
    complete(place, delivery.gradient);
  }

  void section_begin(detail::SectionKind, const char*, std::span<const Tensor>) override {}
  void section_end() override {}

 private:
  void count_edges(const GradFn& root) {
    std::vector<GradFn> unvisited;
    std::unordered_set<std::uint64_t> seen;
    const auto follow = [&](const GradFn& node) {
      if (!node) return;
      if (const auto found = place_of_node_.find(node.sequence_nr()); found != place_of_node_.end()) {
        ++edges_left_[found->second];
      } else if (seen.insert(node.sequence_nr()).second) {
        unvisited.push_back(node);
      }
    };
    for (follow(root); !unvisited.empty();) {
      const auto edges = unvisited.back().next_functions();
      unvisited.pop_back();
      for (const auto& edge : edges) follow(edge.first);
    }
  }

  void complete(std::size_t place, const Tensor& last_term) {
    if (last_term.defined()) receiver_.on_term(place, last_term);
    is_complete_[place] = true;
    receiver_.on_complete(place);
  }

  const std::vector<Tensor>& parameters_;
  const GradientReceiver& receiver_;
  std::unordered_map<std::uint64_t, std::size_t> place_of_node_;
  std::vector<std::int64_t> edges_left_;
  std::vector<bool> is_complete_;
  /// For each pass that is running, the outermost first.
  std::vector<bool> passes_fill_leaves_;
};

}  // namespace

void run_local_pass(const Tensor& loss, const std::vector<Tensor>& parameters,
                    const GradientReceiver& receiver, Site site) {
  const GradsAside aside(parameters);
  Watcher watcher(loss, parameters, receiver);
  {
    const ObserverScope watching(watcher);
    loss.backward(BackwardOptions{}, site);
  }
  watcher.complete_the_rest();
}

}  // namespace reel::distributed
