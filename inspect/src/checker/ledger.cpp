#include "checker/ledger.hpp"

#include <algorithm>
#include <cmath>

#include "checker/shared_hold.hpp"
#include "numbers.hpp"
#include "reel/autograd/tape_access.hpp"

namespace reel::inspect {
namespace {

/// A loss times a constant of this size or more counts as scaled.
constexpr double least_loss_scale = 64;
constexpr std::size_t most_scaling_nodes = 1000;
constexpr std::size_t most_ended_passes = 16;

bool is_large_number(const Tensor& x) {
  return x.defined() && x.numel() == 1 && std::abs(x.item<double>()) >= least_loss_scale;
}

void note_values(Ledger::Leaf& leaf) {
  leaf.memory = leaf.tensor().array().data();
  leaf.version = leaf.tensor().array().storage()->version();
}

bool has_moved(const Ledger::Leaf& leaf) {
  return leaf.memory != leaf.tensor().array().data() ||
         leaf.version != leaf.tensor().array().storage()->version();
}

}  // namespace

const Ledger::Leaf* Ledger::find(const Tensor& tensor) const {
  const auto found = leaves_.find(&tensor.state());
  return found == leaves_.end() ? nullptr : &found->second;
}

Ledger::Leaf* Ledger::find_owner(const Tensor& gradient) const {
  if (!gradient.defined()) return nullptr;
  const auto found = by_gradient_.find(gradient.array().storage().get());
  return found != by_gradient_.end() && shares_storage(found->second->tensor().grad(), gradient)
             ? found->second
             : nullptr;
}

Ledger::Leaf& Ledger::entry(const Tensor& tensor) {
  Leaf& leaf = leaves_[&tensor.state()];
  if (!leaf.hold) leaf = {.hold = shared_hold(&tensor.state(), tensor), .order = leaves_met_++};
  return leaf;
}

void Ledger::op_begin(const OpEvent& event) {
  if (event.in_backward) return;
  if (event.autocast == float16 && event.grad_enabled) has_seen_fp16_autocast_ = true;
  for (const Tensor* input : event.inputs) note_read(*input, event.site);
}

/// The last read of a gradient before its leaf moves is the update; a later one may be the zeroing.
void Ledger::note_read(const Tensor& tensor, Site site) {
  if (Leaf* leaf = find_owner(tensor); leaf && !has_moved(*leaf)) leaf->read_at = places_.of(site);
}

void Ledger::settle() {
  std::vector<Leaf*> moved;
  for (auto& [key, leaf] : leaves_) {
    if (leaf.read_at && has_moved(leaf)) moved.push_back(&leaf);
  }
  if (moved.empty()) return;
  std::ranges::sort(moved, {}, &Leaf::order);
  const auto by_line = [](const Leaf* leaf) { return leaf->read_at.value_or(Place()).line; };
  const Place place = (*std::ranges::min_element(moved, {}, by_line))->read_at.value_or(Place());
  for (Leaf* leaf : moved) {
    leaf->gradient.has_been_used = true;
    leaf->read_at.reset();
  }
  on_step_({place, {moved.begin(), moved.end()}, true});
}

void Ledger::pass_begin(const PassEvent& event) {
  if (open_passes_++ > 0) return;
  pass_ = {};
  settle();
  by_gradient_.clear();
  std::erase_if(leaves_,
                [](const auto& entry) { return detail::TapeAccess::is_last_handle(entry.second.tensor()); });
  if (event.is_resumed) {
    const auto earlier = std::ranges::find(ended_passes_, event.outputs.data(), &Pass::outputs);
    if (earlier != ended_passes_.end()) pass_ = *earlier;
    return;
  }
  const bool has_seed = std::ranges::any_of(event.gradients, &Tensor::defined);
  pass_.has_scaler = std::exchange(next_seed_is_scaled_, false) && has_seed;
  pass_.is_scaled_by_hand = std::ranges::any_of(event.gradients, is_large_number);
}

void Ledger::backward_begin(const BackwardEvent& event) {
  if (scaling_nodes_.contains(event.node.sequence_nr())) pass_.has_scaler = true;
  if (const Tensor leaf = event.node.variable(); leaf.defined()) return accumulate(entry(leaf));
  for (const Tensor& grad : event.output_grads) {
    if (grad.defined() && grad.dtype() == float16) pass_.has_fp16 = has_seen_fp16_autocast_;
  }
}

void Ledger::backward_end(const BackwardEvent& event) {
  if (scaling_nodes_.contains(event.node.sequence_nr()) && is_large_number(event.input_grads[0]))
    loss_scale_ = std::abs(event.input_grads[0].item<double>());
  const std::string_view op = event.node.op().name;
  if (op != "mul" && op != "div" && op != "to" && op != "neg") pass_.has_left_the_loss = true;
  if (pass_is_scaled() || pass_.has_left_the_loss || op != "mul") return;
  const auto next = event.node.next_functions();
  if (next[0].first && next[1].first) return;
  pass_.is_scaled_by_hand = std::ranges::any_of(event.input_grads, is_large_number);
}

void Ledger::accumulate(Leaf& leaf) {
  Gradient& gradient = leaf.gradient;
  const Tensor before = leaf.tensor().grad();
  const bool may_have_been_zeroed = gradient.has_been_used || gradient.is_scaled;
  if (!before.defined() || (may_have_been_zeroed && is_all_zero(before))) gradient = {};
  gradient.includes_used = gradient.has_been_used;
  gradient.used_by_optimizer = {};
  leaf.was_reached = true;
  leaf.was_cleared = false;
  pass_.reached.push_back(&leaf);
}

void Ledger::pass_end(const PassEvent& event) {
  if (open_passes_ == 0 || --open_passes_ > 0) return;
  for (Leaf* leaf : pass_.reached) {
    leaf->gradient.is_scaled = leaf->gradient.is_scaled || pass_.has_scaler;
    if (pass_.has_fp16 && !pass_is_scaled()) leaf->gradient.is_from_unscaled_fp16 = true;
    if (const Tensor grad = leaf->tensor().grad(); grad.defined())
      leaf->grad_version = grad.array().storage()->version();
    leaf->read_at.reset();
    note_values(*leaf);
  }
  for (auto& [key, leaf] : leaves_) {
    if (const Tensor grad = leaf.tensor().grad(); grad.defined())
      by_gradient_[grad.array().storage().get()] = &leaf;
  }
  pass_.reached.clear();
  pass_.outputs = event.outputs.data();
  std::erase_if(ended_passes_, [&](const Pass& ended) { return ended.outputs == pass_.outputs; });
  ended_passes_.push_back(std::exchange(pass_, {}));
  if (ended_passes_.size() > most_ended_passes) ended_passes_.pop_front();
}

void Ledger::step(const OptimizerEvent& event) {
  Step step{places_.of(event.site), {}};
  for (const Tensor& parameter : event.parameters) step.leaves.push_back(&entry(parameter));
  on_step_(step);
  for (const Tensor& parameter : event.parameters) {
    Leaf& leaf = entry(parameter);
    leaf.read_at.reset();
    const Tensor grad = parameter.grad();
    if (!grad.defined()) continue;
    leaf.gradient.has_been_used = true;
    leaf.gradient.used_by_optimizer = grad;
    leaf.grad_version = grad.array().storage()->version();
    by_gradient_.erase(grad.array().storage().get());  // the optimizer's own reads are no step by hand
  }
}

void Ledger::optimizer(const OptimizerEvent& event) {
  using Kind = OptimizerEvent::Kind;
  if (event.kind == Kind::step) return step(event);
  if (event.kind == Kind::zero_grad) settle();
  for (const Tensor& parameter : event.parameters) {
    Leaf& leaf = entry(parameter);
    if (event.kind == Kind::unscale) leaf.gradient.is_scaled = false;
    if (event.kind != Kind::zero_grad) continue;
    leaf.gradient = {};
    leaf.was_cleared = true;
  }
}

void Ledger::loss_scaled(const Tensor& scaled, Site) {
  if (!scaled.grad_fn()) {
    next_seed_is_scaled_ = true;
    return;
  }
  scaling_nodes_.insert(scaled.grad_fn().sequence_nr());
  if (scaling_nodes_.size() > most_scaling_nodes) scaling_nodes_.erase(scaling_nodes_.begin());
}

}  // namespace reel::inspect
