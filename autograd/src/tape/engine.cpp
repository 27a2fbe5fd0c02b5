#include "tape/engine.hpp"

#include <algorithm>

#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/autograd/timing.hpp"
#include "reel/core/fail.hpp"
#include "tape/attachments.hpp"
#include "tape/tensor_state.hpp"

namespace reel::detail {

bool Engine::step() {
  if (pending_.empty()) return false;
  const BackwardModes scope(create_graph_);
  const auto taken = pending_.extract(pending_.begin());
  Pending& current = taken.mapped();
  Node& node = *current.node;
  const Section timed(SectionKind::backward, node.op.name, current.grads);
  if (node.attachments) run_hooks(node, current.grads);
  if (node.attachments && targets_.empty()) retain_grads(node, current.grads);
  if (!targets_.empty()) collect(current);

  ShortList<std::uint8_t, 8> needed(node.next.size());
  for (std::size_t i = 0; i < needed.size(); ++i) needed[i] = is_needed(node.next[i]);
  if (!targets_.empty() && std::ranges::count(needed, 1) == 0) return true;

  ShortList<Tensor, 3> input_grads(node.next.size());
  if (is_observed())
    notify(&Observer::backward_begin, BackwardEvent{GradFn(current.node), current.grads, {}});
  node.backward({current.node, current.grads, needed, input_grads});
  if (is_observed())
    notify(&Observer::backward_end, BackwardEvent{GradFn(current.node), current.grads, input_grads});
  if (!retain_graph_) node.release();

  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (needed[i] && input_grads[i].defined()) deliver(node.next[i], std::move(input_grads[i]));
  }
  return true;
}

/// Where two paths meet, their gradients add up. A formula need not undo broadcasting or promotion: an input
/// that was used many times gets the sum here, in its own dtype.
void Engine::deliver(const Edge& edge, Tensor grad) {
  const Form& form = form_of(edge);
  if (grad.shape() != form.shape) grad = grad.sum_to_size(form.shape);
  if (grad.dtype() != form.dtype || grad.device() != form.device) grad = grad.to(form.device, form.dtype);

  Pending& pending = pending_[edge.node->sequence];
  if (!pending.node) {
    pending.node = edge.node;
    pending.grads.assign(edge.node->results.size());
    edge.node->prefetch_for_backward();
  }
  Tensor& total = pending.grads[edge.result];
  if (is_observed())
    notify(&Observer::gradient_delivered, DeliveryEvent{GradFn(edge.node), edge.result, grad, total});
  if (total.defined()) {
    add_gradient(total, grad);
  } else {
    total = std::move(grad);
  }
}

void Engine::seed(const char* caller, const Tensor& output, const Tensor& gradient) {
  const Edge& edge = edge_of(output.state());
  if (!edge) {
    fail(
        "{}: the tensor does not require grad, so there is no tape to go back over; compute it from a tensor "
        "that requires grad, outside NoGrad",
        caller);
  }
  if (!gradient.defined() && output.numel() != 1) {
    fail("{}: the tensor has the shape {}, not one element; reduce it with sum or mean, or pass its gradient",
         caller, output.shape());
  }
  if (gradient.defined() && gradient.shape() != output.shape()) {
    fail("{}: the gradient {} does not fit the tensor {}; give it the same shape", caller, gradient.shape(),
         output.shape());
  }
  const BackwardModes scope(create_graph_);
  deliver(edge, gradient.defined() ? gradient : ones_like(output));
}

void Engine::collect_at(std::vector<Edge> targets) {
  targets_ = std::move(targets);
  collected_.resize(targets_.size());
  std::uint64_t oldest = UINT64_MAX;
  for (const Edge& target : targets_) {
    needed_.insert(target.node.get());
    oldest = std::min(oldest, target.node->sequence);
  }

  // Find all that the seeds reach. Then, oldest first, a node is needed if it points at one that is.
  std::vector<const Node*> reached;
  std::unordered_set<const Node*> seen;
  const auto visit = [&](const Node* node) {
    if (node && node->sequence > oldest && seen.insert(node).second) reached.push_back(node);
  };
  for (const auto& entry : pending_) visit(entry.second.node.get());
  for (std::size_t i = 0; i < reached.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (const Edge& edge : reached[i]->next) visit(edge.node.get());
  }
  std::ranges::sort(reached, {}, &Node::sequence);
  for (const Node* node : reached) {
    if (std::ranges::any_of(node->next, [&](const Edge& edge) { return is_needed(edge); }))
      needed_.insert(node);
  }
}

void Engine::collect(const Pending& pending) {
  for (std::size_t i = 0; i < targets_.size(); ++i) {
    if (targets_[i].node == pending.node) collected_[i] = pending.grads[targets_[i].result];
  }
}

}  // namespace reel::detail
