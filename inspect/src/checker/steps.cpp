// Rules for the gradients that a step, or a clip, acts on.

#include <map>

#include "checker/rule.hpp"

namespace reel::inspect {
namespace {

using Leaf = Ledger::Leaf;

/// "`a` [2], `b` [3], `c` [1] and 4 more"
std::string listed(const std::vector<std::string>& items) {
  constexpr std::size_t most = 3;
  const std::size_t shown = items.size() > most + 1 ? most : items.size();
  std::string list;
  for (std::size_t i = 0; i < shown; ++i)
    list += (i == 0 ? "" : (i + 1 == items.size() ? " and " : ", ")) + items[i];
  return shown == items.size() ? list : text("{} and {} more", list, items.size() - shown);
}

bool is_untouched(const Leaf& leaf) {
  const Tensor grad = leaf.tensor().grad();
  return grad.defined() && grad.array().storage()->version() == leaf.grad_version;
}

class MissingZeroGrad final : public Rule {
 public:
  using Rule::Rule;

  void stepped(const Ledger::Step& step) override {
    if (has_reported(step.place)) return;
    std::vector<std::string> stale;
    bool was_added_to = false;
    for (const Leaf* leaf : step.leaves) {
      if (!is_stale(*leaf, step.by_hand)) continue;
      stale.push_back(reporter.describe(leaf->tensor()));
      was_added_to = was_added_to || leaf->gradient.includes_used;
    }
    if (stale.empty()) return;
    report(step.place,
           text("this step uses gradients that an earlier step has used, of {}: {}", listed(stale),
                was_added_to ? "backward adds to `grad`, and nothing cleared it in between"
                             : "no backward has reached them since"),
           step.by_hand ? text("clear each gradient after the update, with {}",
                               reporter.spelled("set_grad({})", "`.grad = None`"))
                        : "call zero_grad(), then backward(), before each step");
  }

 private:
  static bool is_stale(const Leaf& leaf, bool by_hand) {
    if (by_hand) return leaf.gradient.includes_used;  // told late, when the gradient may be gone
    const Tensor grad = leaf.tensor().grad();
    if (!grad.defined()) return false;
    const bool is_used_again = shares_storage(grad, leaf.gradient.used_by_optimizer) && is_untouched(leaf);
    return (leaf.gradient.includes_used || is_used_again) && !is_all_zero(grad);
  }
};

class NoGradient final : public Rule {
 public:
  using Rule::Rule;

  void stepped(const Ledger::Step& step) override {
    if (step.by_hand) return;
    bool has_waited_enough = false;
    for (const Leaf* leaf : step.leaves) {
      if (!leaf->tensor().requires_grad()) continue;  // frozen on purpose
      Parameter& parameter = parameters_[leaf->order];
      if (parameter.has_had_one) continue;
      const Tensor grad = leaf->tensor().grad();
      parameter.has_had_one = grad.defined() && !(leaf->was_cleared && is_all_zero(grad));
      if (parameter.has_had_one) continue;
      if (parameter.steps++ == 0) {
        parameter.description = reporter.describe(leaf->tensor());
        parameter.place = step.place;
      }
      parameter.was_reached = leaf->was_reached;
      has_waited_enough = has_waited_enough || parameter.steps == patience;
    }
    if (has_waited_enough) finish();
  }

  void finish() override {
    for (const auto& [order, parameter] : parameters_) {
      if (!parameter.has_had_one && !has_reported(parameter.place)) complain(parameter);
    }
  }

 private:
  /// A branch that is seldom taken gets its gradient late; after this many steps a long run is told anyway.
  static constexpr std::int64_t patience = 200;

  struct Parameter {
    std::string description;
    Place place;
    std::int64_t steps = 0;
    bool was_reached = false;
    bool has_had_one = false;
  };

  void complain(const Parameter& first) {
    std::vector<std::string> all;
    for (const auto& [order, other] : parameters_) {
      if (!other.has_had_one && other.place == first.place && other.was_reached == first.was_reached)
        all.push_back(other.description);
    }
    if (first.was_reached) {
      return report(first.place,
                    text("no step has had a gradient for {}: it was cleared between backward and the step",
                         listed(all)),
                    "keep the order zero_grad(), backward(), step()");
    }
    report(first.place,
           text("backward has never reached {}, which the optimizer therefore cannot train", listed(all)),
           text("call backward() before step(), and look for a layer that is not used, or a detach, {} or "
                "argmax between it and the "
                "loss; or freeze it, with requires_grad_({})",
                reporter.spelled("NoGrad", "no_grad"), reporter.spelled("false", "False")));
  }

  std::map<std::uint64_t, Parameter> parameters_;
};

class ScaledClip final : public Rule {
 public:
  using Rule::Rule;

  void optimizer(const OptimizerEvent& event) override {
    if (event.kind != OptimizerEvent::Kind::clip) return;
    if (event.limit >= std::max(64.0, ledger.loss_scale() / 20)) return;  // it has been scaled too
    for (const Tensor& parameter : event.parameters) check(ledger.find(parameter), event.site);
  }

  void op_begin(const OpEvent& event) override {
    if (is_one_of(event.op, {"clamp"})) check(ledger.owner_of(*event.inputs[0]), event.site);
  }

 private:
  void check(const Leaf* leaf, Site site) {
    // A gradient that has been written to since backward may have been unscaled by hand.
    if (!leaf || !leaf->gradient.is_scaled || !is_untouched(*leaf)) return;
    report(reporter.of(site),
           "the gradients are clipped while they still carry the loss scale, so unscaling will leave them "
           "far below the limit",
           text("call scaler.{}(optimizer) before you clip", reporter.spelled("unscale", "unscale_")));
  }
};

class Fp16WithoutScaler final : public Rule {
 public:
  using Rule::Rule;

  void stepped(const Ledger::Step& step) override {
    const auto is_still_scaled = [](const Leaf* leaf) {
      return leaf->gradient.is_scaled && is_untouched(*leaf);
    };
    if (!step.by_hand && std::ranges::any_of(step.leaves, is_still_scaled)) {
      return report(step.place,
                    "this step goes around the GradScaler, so its gradients still carry the loss scale",
                    "call scaler.step(optimizer) and scaler.update() in place of optimizer.step()");
    }
    if (std::ranges::none_of(step.leaves,
                             [](const Leaf* leaf) { return leaf->gradient.is_from_unscaled_fp16; }))
      return;
    report(step.place,
           "this step uses gradients that went through float16 under autocast with no loss scaling, where "
           "all below 3e-8 become zero",
           "use a GradScaler: scaler.scale(loss).backward(), scaler.step(optimizer), scaler.update(); or "
           "autocast to bfloat16");
  }
};

}  // namespace

std::unique_ptr<Rule> missing_zero_grad(const RuleContext& context) {
  return std::make_unique<MissingZeroGrad>(context);
}
std::unique_ptr<Rule> no_gradient(const RuleContext& context) {
  return std::make_unique<NoGradient>(context);
}
std::unique_ptr<Rule> scaled_clip(const RuleContext& context) {
  return std::make_unique<ScaledClip>(context);
}
std::unique_ptr<Rule> fp16_without_scaler(const RuleContext& context) {
  return std::make_unique<Fp16WithoutScaler>(context);
}

}  // namespace reel::inspect
