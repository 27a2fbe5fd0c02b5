// The function's ops go on the tape as usual, so that gradients find their way to whatever it read. Only
// their saved values are dropped. The first node to miss them has the function run again, for all.

#include <algorithm>
#include <unordered_set>

#include "reel/autograd/grad.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/thread_modes.hpp"
#include "reel/core/fail.hpp"
#include "tape/attachments.hpp"
#include "tape/tensor_state.hpp"

namespace reel::autograd {
namespace {

using namespace detail;

/// The nodes, newer than `start`, that lead to `output` and hold saved values; oldest first.
std::vector<Node*> savers_since(std::uint64_t start, const Tensor& output) {
  std::vector<Node*> nodes;
  std::unordered_set<Node*> seen;
  const auto visit = [&](const Edge& edge) {
    if (edge && edge.node->sequence > start && seen.insert(edge.node.get()).second)
      nodes.push_back(edge.node.get());
  };
  visit(edge_of(output.state()));
  for (std::size_t i = 0; i < nodes.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    for (const Edge& edge : nodes[i]->next) visit(edge);
  }
  std::erase_if(nodes, [](const Node* node) { return node->saved.empty(); });
  std::ranges::sort(nodes, {}, &Node::sequence);
  return nodes;
}

/// Turns the default generator back, until the end of the scope.
class RewindRandom {
 public:
  explicit RewindRandom(RandomState state) { default_generator().set_state(state); }
  RewindRandom(const RewindRandom&) = delete;
  RewindRandom& operator=(const RewindRandom&) = delete;
  ~RewindRandom() { default_generator().set_state(present_); }

 private:
  RandomState present_ = default_generator().get_state();
};

class Recomputation final : public Checkpoint {
 public:
  explicit Recomputation(TensorFunction function) : function_(std::move(function)) {}

  Tensor run_first(const std::vector<Tensor>& inputs) {
    // Arrays, not Tensors: an input may come to own this stretch of the tape, as in `x += checkpoint(f, x)`.
    for (const Tensor& input : inputs) {
      inputs_.push_back(input.defined() ? KeptInput{input.array(), input.array().storage()->version(),
                                                    input.requires_grad()}
                                        : KeptInput{});
    }
    const std::uint64_t start = Node::latest_sequence();
    Tensor output = function_(inputs);
    if (output.requires_grad()) fingerprint_ = fingerprint_of(output);
    for (Node* node : savers_since(start, output)) {
      Attachments& attachments = attachments_of(*node);
      attachments.checkpoint = Ref<Checkpoint>::share(this);
      attachments.place_in_checkpoint = outlines_.size();
      outlines_.push_back(outline_of(*node));
      PoolVector<SavedValue>().swap(node->saved);
    }
    return output;
  }

  void restore(Node& node, std::size_t place) override {
    if (values_.empty()) run_again();
    node.saved = std::move(values_[place]);
  }

 private:
  struct KeptInput {
    Array array;
    std::uint64_t version = 0;
    bool requires_grad = false;
  };

  /// Enough of a node to tell whether the second run did as the first.
  struct Outline {
    const Op* op;
    std::vector<std::pair<Shape, std::uint64_t>> shapes_and_versions;

    bool operator==(const Outline&) const = default;
  };

  static Outline outline_of(const Node& node) {
    Outline outline{&node.op, {}};
    for (const SavedValue& value : node.saved)
      outline.shapes_and_versions.emplace_back(value.array.shape(), value.version);
    return outline;
  }

  /// Kernels give the same bits every time, so a sum shows whether anything that the function read has
  /// changed.
  static Tensor fingerprint_of(const Tensor& output) {
    const Unwatched unwatched;
    return stack({output.nansum({}, {.dtype = float64}), output.abs().nansum({}, {.dtype = float64})});
  }

  std::vector<Tensor> inputs_again() const {
    std::vector<Tensor> inputs;
    for (const KeptInput& input : inputs_) {
      if (input.array.defined() && input.array.storage()->version() != input.version) {
        fail(
            "checkpoint: input {} has been overwritten in place, so the function cannot run again; pass a "
            "clone",
            inputs.size());
      }
      inputs.emplace_back(input.array).requires_grad_(input.requires_grad);
    }
    return inputs;
  }

  void run_again() {
    const std::vector<Tensor> inputs = inputs_again();
    const GradMode recording(true);
    const AutocastScope casting(autocast_);
    const RewindRandom rewind(random_state_);
    const std::uint64_t start = Node::latest_sequence();
    const Tensor output = function_(inputs);
    const std::vector<Node*> nodes = savers_since(start, output);
    if (!std::ranges::equal(nodes, outlines_, {}, [](const Node* node) { return outline_of(*node); }) ||
        !allclose(fingerprint_of(output), fingerprint_, {.rtol = 0, .atol = 0, .equal_nan = true})) {
      fail(
          "checkpoint: the function did something else when backward ran it again; leave what it reads "
          "unchanged until then");
    }
    for (Node* node : nodes) values_.push_back(std::move(node->saved));
  }

  TensorFunction function_;
  std::vector<KeptInput> inputs_;
  Tensor fingerprint_;
  RandomState random_state_ = default_generator().get_state();
  AutocastMode autocast_ = modes.autocast;
  std::vector<Outline> outlines_;
  std::vector<PoolVector<SavedValue>> values_;
};

}  // namespace

Tensor checkpoint(TensorFunction function, const std::vector<Tensor>& inputs) {
  return Ref<Recomputation>::make(std::move(function))->run_first(inputs);
}

Tensor checkpoint(UnaryFunction function, const Tensor& input) {
  return checkpoint(
      [function = std::move(function)](const std::vector<Tensor>& inputs) { return function(inputs[0]); },
      std::vector{input});
}

}  // namespace reel::autograd
