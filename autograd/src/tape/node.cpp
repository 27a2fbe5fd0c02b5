#include "tape/node.hpp"

#include <atomic>
#include <iterator>
#include <utility>

#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/autograd/timing.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/prefetch.hpp"
#include "reel/kernels/backend.hpp"
#include "tape/attachments.hpp"
#include "tape/tensor_state.hpp"

namespace reel::detail {
namespace {

std::atomic<std::uint64_t> last_sequence{0};

/// Set while a destructor further up this thread's stack is freeing a tape.
constinit thread_local PoolVector<Ref<Counted>>* nodes_to_free = nullptr;

/// Walking a long tape is mostly waiting for memory. A node that knows one further back than its own inputs
/// can ask for it in good time.
constinit thread_local const void* recent_nodes[4] = {};

}  // namespace

Node::Node(const Op& recorded_op, Site call_site)
    : op(recorded_op),
      site(InPlace::without_destination(call_site)),
      sequence(last_sequence.fetch_add(1, std::memory_order_relaxed) + 1),
      earlier_(std::exchange(recent_nodes[sequence % std::size(recent_nodes)], this)) {}

// Left to itself, each node would free the next from inside its own destructor, and a long tape would
// overflow the stack. So the first destructor frees them all, in a loop.
Node::~Node() {
  prefetch(earlier_, 0, sizeof(Node));
  PoolVector<Ref<Counted>> own_list;
  const bool is_first = nodes_to_free == nullptr;
  if (is_first) nodes_to_free = &own_list;
  for (Edge& edge : next) {
    if (edge) nodes_to_free->push_back(std::move(edge.node).untyped());
  }
  if (attachments) nodes_to_free->push_back(std::move(attachments).untyped());  // a hook may hold more tape
  if (!is_first) return;
  while (!own_list.empty()) {
    const Ref<Counted> dying = std::move(own_list.back());
    own_list.pop_back();
  }
  nodes_to_free = nullptr;
}

void Node::prefetch_for_backward() const {
  __builtin_prefetch(saved.data());
  prefetch(earlier_, 0, sizeof(Node));
}

std::uint64_t Node::latest_sequence() { return last_sequence.load(std::memory_order_relaxed); }

void Node::release() {
  if (saved.empty()) return;  // such a node can run again, as in PyTorch
  PoolVector<SavedValue>().swap(saved);
  released = true;
}

void require_saved(Node& node) {
  if (node.released) {
    fail(
        "backward: {} ({}:{}) has been through backward already, which freed the values that it saved; pass "
        "retain_graph to the first backward, or run the forward pass again",
        node.op.name, node.site.file(), node.site.line());
  }
  if (!node.attachments || !node.attachments->checkpoint) return;
  node.attachments->checkpoint->restore(node, node.attachments->place_in_checkpoint);
  node.attachments->checkpoint = nullptr;
}

PoolVector<Tensor> output_grads_or_zeros(const BackwardStep& step) {
  PoolVector<Tensor> grads(step.output_grads.begin(), step.output_grads.end());
  for (std::size_t i = 0; i < grads.size(); ++i) {
    const Form& form = step.node->results[i];
    if (!grads[i].defined()) grads[i] = zeros(form.shape, {form.dtype, form.device});
  }
  return grads;
}

Tensor read_saved(const Ref<Node>& node, Role role) {
  require_saved(*node);
  for (const SavedValue& value : node->saved) {
    if (value.role != role) continue;
    if (value.array.storage()->version() != value.version) {
      fail(
          "backward: the {} {} that {} ({}:{}) saved for its gradient has since been overwritten in place "
          "(version {}, now {}); write to a clone, or use the op that makes a new tensor",
          role.kind == Role::output ? "result" : "input", value.array.shape(), node->op.name,
          node->site.file(), node->site.line(), value.version, value.array.storage()->version());
    }
    if (is_observed()) work_done.bytes += distinct_bytes(value.array);
    Tensor tensor(value.widens ? kernels::as_dtype(value.array, float32) : value.array);
    tensor.state().is_number = value.is_number;
    if (modes.grad_enabled && role.kind == Role::input) tensor.state().edge = node->next[role.index];
    if (modes.grad_enabled && role.kind == Role::output && tensor.is_floating_point())
      tensor.state().edge = {node, role.index};
    return tensor;
  }
  return {};
}

}  // namespace reel::detail
