// A running total that keeps each step's graph alive.

#include <map>

#include "checker/rule.hpp"
#include "reel/autograd/tape_access.hpp"

namespace reel::inspect {
namespace {

using detail::TapeAccess;

/// A sum of losses is right when one backward then runs over all of it. It is a leak when it joins a graph
/// that backward has finished with to a newer one, or when backward never comes.
class GrowingTape final : public Rule {
 public:
  using Rule::Rule;

  void pass_begin(const PassEvent& event) override {
    visited_.clear();
    if (!event.is_resumed || passes_.empty()) return;
    visited_ = std::move(passes_.back().nodes);
    passes_.pop_back();
  }
  void backward_begin(const BackwardEvent& event) override {
    if (!event.node.variable().defined()) visited_.push_back(event.node.sequence_nr());
    sums_.erase(event.node.sequence_nr());
  }
  void pass_end(const PassEvent& event) override {
    if (!event.fills_leaves) return;
    std::ranges::sort(visited_);
    passes_.push_back({std::exchange(visited_, {}), TapeAccess::latest_sequence()});
    if (passes_.size() > most_passes) passes_.pop_front();
  }

  void optimizer(const OptimizerEvent& event) override {
    if (event.kind != OptimizerEvent::Kind::step) return;
    note_step();
    updated_at_ = TapeAccess::latest_sequence();
  }

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    if (event.in_place && !event.grad_enabled) {
      if (ledger.find(event.outputs[0])) updated_at_ = TapeAccess::latest_sequence();
      return note_step();  // as an update by hand is
    }
    if (!event.grad_enabled || !is_one_of(event.op, {"add", "sub", "lerp", "cat", "stack", "copy_", "fill_"}))
      return;
    // To ask a view for its node would rebuild that early, and so change the order in which gradients add up.
    const Tensor base = TapeAccess::base(event.outputs[0]);
    const GradFn sum = (base.defined() ? base : event.outputs[0]).grad_fn();
    if (!sum) return;
    const auto terms = sum.next_functions();
    if (terms.size() < 2) return;
    const Place place = reporter.of(event.site);
    const GradFn& first = terms[0].first;
    const GradFn& last = is_one_of(event.op, {"cat", "stack"}) ? terms.back().first : terms[1].first;
    // One loss less another only says how far it fell.
    if (is_one_of(event.op, {"sub"}) && (!first || pass_over(first))) return;
    if (joins_steps(first, last) || joins_steps(last, first)) complain(place);
    if (is_one_of(sum.op(), {"add", "sub", "lerp"})) count_terms(sum, event.outputs[0], place);
  }

  void finish() override {
    for (const auto& [sequence, sum] : sums_) {
      if (sum.steps > 0) complain(sum.place);
      if (sum.steps > 0 || sum.losses < least_losses) continue;
      report(
          sum.place,
          text("this total keeps the graphs of {} losses alive, and no backward has run over it", sum.losses),
          text("evaluate under {}, or {}", reporter.spelled("NoGrad", "torch.no_grad()"), remedy()));
    }
  }

 private:
  static constexpr std::size_t most_passes = 64;
  static constexpr std::size_t most_ancestors = 16;
  static constexpr std::size_t most_sums = 1000;
  static constexpr int least_losses = 3;
  /// A sum that has been carried over this many steps is not waiting for a backward.
  static constexpr int most_steps = 50;

  struct Pass {
    std::vector<std::uint64_t> nodes;  ///< sorted
    std::uint64_t ended_at;            ///< the newest node at that time
    std::uint64_t stepped_at = UINT64_MAX;
  };
  struct Sum {
    int losses = 0;
    Place place;
    std::string_view op = {};  ///< of the latest loss
    int steps = 0;             ///< the updates of the weights across which it has been carried
  };

  std::string remedy() const {
    return text("add loss.{} or loss.detach() to it", reporter.spelled("item<double>()", "item()"));
  }

  void complain(const Place& place) {
    report(place, "this total is on the tape, and so keeps the graph of every step that went into it alive",
           remedy());
  }

  void note_step() {
    for (auto pass = passes_.rbegin(); pass != passes_.rend() && pass->stepped_at == UINT64_MAX; ++pass)
      pass->stepped_at = TapeAccess::latest_sequence();
  }

  const Pass* pass_over(const GradFn& node) const {
    for (auto pass = passes_.rbegin(); pass != passes_.rend() && pass->ended_at >= node.sequence_nr();
         ++pass) {
      if (std::ranges::binary_search(pass->nodes, node.sequence_nr())) return &*pass;
    }
    return nullptr;
  }

  bool joins_steps(const GradFn& total, const GradFn& term) const {
    if (!total || !term || passes_.empty() || term.variable().defined()) return false;
    // Two losses of one step, added up for the log, have neither a step between them nor a total before them.
    const GradFn inner = unweighted(total);
    const bool is_a_total = is_one_of(inner.op(), {"add"}) && !pass_over(inner);
    std::vector<GradFn> ancestors{total};
    for (std::size_t i = 0; i < ancestors.size() && i < most_ancestors; ++i) {
      if (const Pass* pass = pass_over(ancestors[i])) {
        if (is_newer(term, is_a_total ? pass->ended_at : pass->stepped_at)) return true;
        continue;
      }
      for (auto& [next, result] : ancestors[i].next_functions()) {
        if (next) ancestors.push_back(std::move(next));
      }
    }
    return false;
  }

  /// Whether the term's graph was made after that node, and is not just an older one times a weight.
  static bool is_newer(const GradFn& term, std::uint64_t sequence) {
    const GradFn inner = unweighted(term);
    return inner.sequence_nr() > sequence && !inner.variable().defined();
  }

  static GradFn unweighted(GradFn node) {
    while (is_one_of(node.op(), {"mul", "div", "to"})) {
      const auto next = node.next_functions();
      if (next.size() > 1 && next[0].first && next[1].first) break;
      node = next[0].first ? next[0].first : next[1].first;
    }
    return node;
  }

  /// By name, or as one number that is a mean or a sum over what a layer gave.
  static bool is_loss(const GradFn& node, const Tensor& total) {
    const std::string_view op = node.op().name;
    if (op.ends_with("_loss") || op.find("cross_entropy") != std::string_view::npos) return true;
    if (total.numel() != 1 || !is_one_of(node.op(), {"mean", "sum"})) return false;
    // Between the two there must be a comparison, or each of a model's outputs would count.
    bool compares = false;
    GradFn at = node;
    for (std::size_t depth = 0; at && depth < most_ancestors; ++depth) {
      if (is_one_of(at.op(), {"linear", "matmul", "conv1d", "conv2d"})) return compares;
      compares = compares || is_one_of(at.op(), {"sub", "log", "log_softmax"});
      const auto next = at.next_functions();
      const auto found =
          std::ranges::find_if(next, [](const auto& edge) { return static_cast<bool>(edge.first); });
      at = found == next.end() ? nullptr : found->first;
    }
    return false;
  }

  void count_terms(const GradFn& node, const Tensor& total, const Place& place) {
    Sum sum{0, place};
    int term_count = 0;
    for (const auto& [term, result] : node.next_functions()) term_count += term ? 1 : 0;
    for (const auto& [term, result] : node.next_functions()) {
      const auto earlier = sums_.find(term ? unweighted(term).sequence_nr() : 0);
      if (earlier == sums_.end()) continue;
      sum = earlier->second;
      sum.place = sum.steps > 0 ? sum.place : place;
      sum.steps += term_count > 1 && earlier->first <= updated_at_ ? 1 : 0;
      sums_.erase(earlier);
    }
    for (const auto& [term, result] : node.next_functions()) {
      if (!term) continue;
      const GradFn inner = unweighted(term);
      if (!is_loss(inner, total) || pass_over(inner)) continue;
      // Losses of several kinds are the terms of one objective, and not those of several batches.
      const std::string_view op = inner.op().name;
      sum.losses = op == sum.op ? sum.losses + 1 : 1;
      sum.op = op;
    }
    if (sum.steps >= most_steps) complain(sum.place);
    sums_[node.sequence_nr()] = sum;
    if (sums_.size() > most_sums) sums_.erase(sums_.begin());
  }

  std::uint64_t updated_at_ = 0;  ///< the newest node when weights were last updated
  std::vector<std::uint64_t> visited_;
  std::deque<Pass> passes_;
  std::map<std::uint64_t, Sum> sums_;  ///< by node, until backward runs it
};

}  // namespace

std::unique_ptr<Rule> growing_tape(const RuleContext& context) {
  return std::make_unique<GrowingTape>(context);
}

}  // namespace reel::inspect
