#include "reel/autograd/tape_access.hpp"

#include "reel/autograd/modes.hpp"
#include "reel/core/error.hpp"
#include "tape/engine.hpp"
#include "tape/observed_pass.hpp"
#include "tape/tensor_state.hpp"

namespace reel::detail {

std::vector<TapeAccess::Saved> TapeAccess::saved(const GradFn& node) {
  const NoGrad off_the_tape;
  std::vector<Saved> values;
  try {
    require_saved(*node.node_);
    for (const SavedValue& value : node.node().saved) {
      const Role role = value.role;
      const Saved::Kind kind = role.kind == Role::input
                                   ? Saved::input
                                   : (role.kind == Role::output ? Saved::output : Saved::by_product);
      values.push_back({kind, role.index, read_saved(node.node_, role)});
    }
  } catch (const Error&) {
    return {};  // the node says why when it runs
  }
  return values;
}

std::pair<GradFn, int> TapeAccess::edge(const Tensor& tensor) {
  const Edge& edge = edge_of(tensor.state());
  return {GradFn(edge.node), edge.result};
}

Tensor TapeAccess::base(const Tensor& tensor) { return Tensor(tensor.state().base); }
std::uint64_t TapeAccess::latest_sequence() { return Node::latest_sequence(); }
bool TapeAccess::is_number(const Tensor& tensor) { return tensor.state().is_number; }
bool TapeAccess::is_last_handle(const Tensor& tensor) { return tensor.state().has_one_owner(); }

struct BackwardPass::State {
  State(Tensor from, Tensor seed, bool retain_graph, bool create_graph, Site site)
      : output(std::move(from)),
        gradient(std::move(seed)),
        event{{&output, 1}, {&gradient, 1}, true, site},
        engine(retain_graph, create_graph) {}

  Tensor output;
  Tensor gradient;
  PassEvent event;
  Engine engine;
};

BackwardPass::BackwardPass(const Tensor& output, const Tensor& gradient, const BackwardOptions& options,
                           Site site)
    : state_(std::make_unique<State>(output, gradient, options.retain_graph.value_or(options.create_graph),
                                     options.create_graph, site)) {
  const ObservedPass observed(state_->event);
  state_->engine.seed("backward", output, gradient);
  state_->event.is_resumed = true;
}

BackwardPass::~BackwardPass() = default;

GradFn BackwardPass::next() const { return GradFn(state_->engine.next()); }

void BackwardPass::step() {
  const ObservedPass observed(state_->event);
  state_->engine.step();
}

}  // namespace reel::detail
