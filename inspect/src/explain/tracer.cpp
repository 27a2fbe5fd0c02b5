#include "explain/tracer.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "reel/autograd/tape_access.hpp"

namespace reel::inspect {
namespace {

using detail::TapeAccess;

/// What an op costs however small its tensors are, in elements.
constexpr std::int64_t work_of_a_call = 2000;
/// Ops whose pictures are kept until backward, for each that can be shown.
constexpr std::size_t calls_for_each_shown = 8;

Output output_of(const Tensor& tensor) {
  const auto [node, result] = TapeAccess::edge(tensor);
  return {node ? node.sequence_nr() : 0, result};
}

Line line_of(const Place& place) { return {std::string(place.file), place.line}; }

CallFacts::Input input_facts(const Tensor& input) {
  if (!input.defined()) return {};
  // Autocast's copy of a leaf has the leaf's node.
  const GradFn node = TapeAccess::edge(input).first;
  return {picture_of(input), node ? node.variable() : input, TapeAccess::is_number(input)};
}

/// After a write through a view, the op's own node lies behind those that splice it in.
GradFn node_made_by(const Op& op, const GradFn& node, std::uint64_t newest_before) {
  if (!node || node.sequence_nr() <= newest_before) return nullptr;
  if (&node.op() == &op) return node;
  for (const auto& next : node.next_functions()) {
    if (GradFn found = node_made_by(op, next.first, newest_before)) return found;
  }
  return nullptr;
}

}  // namespace

bool Tracer::has_gone_back_from(const Tensor& output) const { return starts_.contains(output_of(output)); }

void Tracer::named(std::string_view name, const Tensor& tensor) {
  const Label label{std::string(name), is_script() ? line_of(of(Site())) : Line()};
  if (!tensor.is_leaf()) {
    trace_.result_labels.try_emplace(output_of(tensor), label);
  } else if (labelled_leaves_.insert(&tensor.state()).second) {
    trace_.leaf_labels.emplace_back(tensor, label);
    watch_memory(tensor);
  }
}

void Tracer::watch_memory(const Tensor& leaf) {
  memory_.try_emplace(leaf.array().storage().get(), WatchedMemory{leaf.array()});
}

void Tracer::note_reads(std::span<const Tensor* const> inputs, bool may_be_casts) {
  for (int i = 0; i < std::ssize(inputs); ++i) {
    const Tensor& input = *inputs[i];
    if (!input.defined()) continue;
    if (input.is_leaf() && input.requires_grad() && !may_be_casts) watch_memory(input);
    const auto found = memory_.find(input.array().storage().get());
    if (found == memory_.end()) continue;
    WatchedMemory& memory = found->second;
    const std::uint64_t version = input.array().storage()->version();
    if (!memory.first_read || memory.version != version)
      memory = {memory.held, version, FirstRead{op_count_, i}};
  }
  ++op_count_;
}

std::shared_ptr<CallFacts> Tracer::facts_before(const OpEvent& event) const {
  const auto requires_grad = [](const Tensor* input) { return input->defined() && input->requires_grad(); };
  if (!event.grad_enabled || !event.op.derivative || std::ranges::none_of(event.inputs, requires_grad))
    return nullptr;
  auto facts = std::make_shared<CallFacts>();
  facts->line = line_of(of(event.site));
  facts->module = module_;
  facts->in_place = event.in_place;
  for (const Tensor* input : event.inputs) facts->inputs.push_back(input_facts(*input));
  return facts;
}

void Tracer::op_begin(const OpEvent& event) {
  Places::op_begin(event);
  if (!event.in_backward) note_reads(event.inputs, event.autocast.has_value());
  RunningOp running{facts_before(event), TapeAccess::latest_sequence()};
  if (running.facts && event.in_place) running.base = TapeAccess::base(*event.inputs[0]);
  running.base_before = input_facts(running.base);
  running_ops_.push_back(std::move(running));
}

void Tracer::op_end(const OpEvent& event) {
  const RunningOp running = std::move(running_ops_.back());
  running_ops_.pop_back();
  trace_.work += work_of_a_call;
  for (const Tensor* input : event.inputs) trace_.work += input->defined() ? input->numel() : 0;
  for (const Tensor& output : event.outputs) trace_.work += output.numel();
  if (!running.facts) return;

  GradFn node;
  for (const Tensor& output : event.outputs) {
    running.facts->results.push_back(picture_of(output));
    if (!node) node = node_made_by(event.op, TapeAccess::edge(output).first, running.newest_node_before);
  }
  if (!node) return;
  running.facts->settings.assign(event.settings.begin(), event.settings.end());
  const bool is_along_one_dim = std::has_single_bit(event.reduced_dims) && event.inputs[0]->dim() > 1;
  if (is_along_one_dim)
    running.facts->settings.push_back({"dim", static_cast<double>(std::countr_zero(event.reduced_dims))});
  keep(node, running.facts);
  if (running.base.defined()) keep_write_back(running);
}

void Tracer::keep(const GradFn& node, std::shared_ptr<const CallFacts> facts) {
  calls_[node.sequence_nr()] = std::move(facts);
  if (calls_.size() > calls_for_each_shown * options_.max_nodes) calls_.erase(calls_.begin());
}

/// A write through a view changes the base too, as if by an op on the old base and what was written.
void Tracer::keep_write_back(const RunningOp& write) {
  const GradFn node = write.base.grad_fn();
  if (!node || node.sequence_nr() <= write.newest_node_before) return;
  keep(node, std::make_shared<CallFacts>(CallFacts{write.facts->line,
                                                   write.facts->module,
                                                   true,
                                                   {write.base_before, {write.facts->results[0], {}}},
                                                   {picture_of(write.base)},
                                                   {}}));
}

void Tracer::host_read(const Tensor& tensor, Site) { note_reads(std::array{&tensor}, false); }

void Tracer::module_enter(const ModuleEvent& event) {
  Places::module_enter(event);
  trace_.modules.push_back({module_, std::string(event.type), std::string(event.name)});
  module_ = static_cast<int>(trace_.modules.size()) - 1;
}

void Tracer::module_leave(const ModuleEvent& event) {
  Places::module_leave(event);
  if (module_ >= 0) module_ = trace_.modules[module_].parent;
}

void Tracer::pass_begin(const PassEvent& event) {
  Places::pass_begin(event);
  if (++pass_depth_ > 1) return;
  if (event.is_resumed) {
    // Only the latest pass can grow. The pieces of one that another has interrupted are left out.
    is_foreign_piece_ = event.outputs.data() != latest_outputs_;
    return;
  }
  latest_outputs_ = event.outputs.data();
  is_foreign_piece_ = false;
  paths_.clear();
  shown_targets_.clear();
  if (std::ssize(trace_.passes) == options_.max_passes) trace_.passes.pop_back();
  trace_.is_script = is_script();
  trace_.passes.emplace_back();
  pass().number = ++trace_.pass_count;
  pass().line = line_of(of(event.site));
  pass().fills_leaves = event.fills_leaves;
  pass().value = value_of(event);
  shown_ops_ = 0;
  is_seeding_ = true;
}

void Tracer::pass_end(const PassEvent&) {
  if (--pass_depth_ == 0) finish_node();
}

void Tracer::backward_begin(const BackwardEvent& event) {
  if (!is_in_latest_pass()) return;
  finish_node();
  is_seeding_ = false;
  latest_node_line_ = of(event.node).line;
  const std::uint64_t number = event.node.sequence_nr();
  node_paths_ = 0;
  for (int result = 0; result < std::ssize(event.output_grads); ++result) {
    if (const auto paths = paths_.extract({number, result}))
      node_paths_ = std::max(node_paths_, paths.mapped());
  }
  if (event.node.next_functions().empty()) {
    reach_leaf(event.node, event.output_grads[0]);
    is_recording_ = shown_targets_.contains(number);
  } else {
    is_recording_ = shown_ops_ < options_.max_nodes;
    is_recording_ ? ++shown_ops_ : ++pass().ops_left_out;
  }
  if (is_recording_) recorder_.backward_begin(event);
}

void Tracer::reach_leaf(const GradFn& node, const Tensor& gradient) {
  const Tensor leaf = node.variable();
  if (!leaf.defined() || !gradient.defined()) return;
  const auto memory = memory_.find(leaf.array().storage().get());
  pass().leaves.push_back({node.sequence_nr(), leaf, gradient.detach().clone(), picture_of(leaf), nullptr,
                           leaf.grad().defined(),
                           memory == memory_.end() ? std::nullopt : memory->second.first_read});
}

void Tracer::backward_end(const BackwardEvent& event) {
  if (!is_in_latest_pass()) return;
  if (is_recording_) recorder_.backward_end(event);
  if (pass().leaves.empty() || pass().leaves.back().node != event.node.sequence_nr()) return;
  pass().leaves.back().grad_after = picture_of(pass().leaves.back().leaf.grad());
}

void Tracer::gradient_delivered(const DeliveryEvent& event) {
  if (!is_in_latest_pass()) return;
  const Output target{event.node.sequence_nr(), event.result};
  ++paths_[target];
  pass().epsilon = std::max(pass().epsilon, epsilon_of(event.gradient.dtype()));
  if (is_seeding_ || is_recording_) shown_targets_.insert(target.node);
  if (is_recording_) recorder_.gradient_delivered(event);
  if (!is_seeding_) return;
  pass().seeds.emplace_back(target, picture_of(event.gradient));
  starts_.insert(target);
}

void Tracer::finish_node() {
  if (!std::exchange(is_recording_, false)) return;
  const Step step = recorder_.take();
  NodeFacts facts = facts_of(step);
  facts.paths = node_paths_;
  if (const auto call = calls_.find(facts.node); call != calls_.end()) facts.call = call->second;
  if (!facts.is_leaf) facts.line = facts.call ? facts.call->line : line_of(of(step.node));
  pass().nodes.push_back(std::move(facts));
}

}  // namespace reel::inspect
