// Rules for loops that give right answers, and waste memory or time.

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

  void pass_begin(const PassEvent&) override { visited_.clear(); }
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
    if (event.kind == OptimizerEvent::Kind::step) note_step();
  }

  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event)) return;
    if (event.in_place && !event.grad_enabled) return note_step();  // as an update by hand is
    const GradFn sum = event.outputs[0].grad_fn();
    if (!sum || !event.grad_enabled || !is_one_of(event.op, {"add", "sub", "lerp"})) return;
    const auto terms = sum.next_functions();
    if (terms.size() < 2) return;
    const Place place = reporter.of(event.site);
    if (joins_steps(terms[0].first, terms[1].first) || joins_steps(terms[1].first, terms[0].first)) {
      report(place, "this total is on the tape, and so keeps the graph of every step that went into it alive",
             remedy());
    }
    count_losses(sum, place);
  }

  void finish() override {
    for (const auto& [sequence, sum] : sums_) {
      if (sum.losses < least_losses) continue;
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

  struct Pass {
    std::vector<std::uint64_t> nodes;  ///< sorted
    std::uint64_t ended_at;            ///< the newest node at that time
    std::uint64_t stepped_at = UINT64_MAX;
  };
  struct Sum {
    int losses = 0;
    Place place;
    std::string_view op = {};  ///< of the latest loss
  };

  std::string remedy() const {
    return text("add loss.{} or loss.detach() to it", reporter.spelled("item<double>()", "item()"));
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

  void count_losses(const GradFn& node, const Place& place) {
    Sum sum{0, place};
    for (const auto& [term, result] : node.next_functions()) {
      if (!term) continue;
      if (const auto earlier = sums_.extract(term.sequence_nr()))
        sum = {earlier.mapped().losses, place, earlier.mapped().op};
    }
    for (const auto& [term, result] : node.next_functions()) {
      if (!term) continue;
      const GradFn inner = unweighted(term);
      const std::string_view op = inner.op().name;
      const bool is_loss = op.ends_with("_loss") || op.find("cross_entropy") != std::string_view::npos;
      // Losses of several kinds are the terms of one objective, and not those of several batches.
      if (is_loss && !pass_over(inner)) sum = {op == sum.op ? sum.losses + 1 : 1, place, op};
    }
    if (sum.losses > 0) sums_[node.sequence_nr()] = sum;
    if (sums_.size() > most_sums) sums_.erase(sums_.begin());
  }

  std::vector<std::uint64_t> visited_;
  std::deque<Pass> passes_;
  std::map<std::uint64_t, Sum> sums_;  ///< by node, until backward runs it
};

class HostSync final : public Rule {
 public:
  using Rule::Rule;

  void pass_end(const PassEvent& event) override {
    if (!first_stepped_ && event.fills_leaves) ++passes_;
  }
  void optimizer(const OptimizerEvent& event) override {
    if (event.kind != OptimizerEvent::Kind::step || event.parameters.empty()) return;
    // Where several optimizers take turns, one of them counts the steps.
    const void* stepped = &event.parameters[0].state();
    if (!first_stepped_ || ++others_steps_ > most_optimizers) first_stepped_ = stepped;
    if (stepped != first_stepped_) return;
    others_steps_ = 0;
    ++steps_;
  }

  void host_read(const Tensor& tensor, Site site) override {
    if (!tensor.device().is_cpu()) note_read(tensor.device(), site);
  }
  void op_end(const OpEvent& event) override {
    if (!has_forward_result(event) || !is_one_of(event.op, {"to", "copy_"})) return;
    const Device source = event.inputs.back()->device();
    if (!source.is_cpu() && event.outputs[0].device().is_cpu()) note_read(source, event.site);
  }

 private:
  static constexpr int least_steps = 3;
  static constexpr int most_optimizers = 8;

  struct Streak {
    std::int64_t last_step = -1;
    int length = 0;
  };

  void note_read(Device device, Site site) {
    const Place place = reporter.of(site);
    const std::int64_t step = first_stepped_ ? steps_ : passes_;
    Streak& streak = streaks_[{place.file, place.line}];
    if (streak.last_step == step) return;
    streak = {step, streak.last_step == step - 1 ? streak.length + 1 : 1};
    if (streak.length < least_steps) return;
    report(place,
           text("a value is read from {} on every step, and each read waits until the device has "
                "finished all its work",
                device),
           "add the values up on the device, with detach(), and read the total every hundred steps or at the "
           "end of the epoch");
  }

  const void* first_stepped_ = nullptr;
  int others_steps_ = 0;
  std::int64_t steps_ = 0;
  std::int64_t passes_ = 0;  ///< stand for steps, where there is no optimizer
  std::map<std::pair<std::string_view, int>, Streak> streaks_;
};

}  // namespace

std::unique_ptr<Rule> growing_tape(const RuleContext& context) {
  return std::make_unique<GrowingTape>(context);
}
std::unique_ptr<Rule> host_sync(const RuleContext& context) { return std::make_unique<HostSync>(context); }

}  // namespace reel::inspect
