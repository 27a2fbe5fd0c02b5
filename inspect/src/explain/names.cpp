#include "explain/names.hpp"

#include <ranges>

#include "explain/listing.hpp"
#include "explain/rules.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {

Names::Names(const Trace& trace, const Pass& pass) : trace_(trace) {
  for (const auto& [leaf, label] : trace.leaf_labels) {
    leaf_labels_[&leaf.state()] = &label;
    users_names_.insert(label.name);
  }
  for (const auto& entry : trace.result_labels) users_names_.insert(entry.second.name);

  for (const ReachedLeaf& reached : pass.leaves | std::views::reverse) {
    add_leaf(reached.leaf, "leaf");
    outputs_[{reached.node, 0}] = of(reached.leaf).name;
  }
  for (const NodeFacts& node : pass.nodes | std::views::reverse) {
    for (std::size_t i = 0; node.call && i < node.call->inputs.size(); ++i) {
      const CallFacts::Input& input = node.call->inputs[i];
      if (!input.leaf.defined() || input.is_number) continue;
      const std::string symbol = input_symbol(*node.op, static_cast<int>(i));
      const bool is_telling = symbol.size() > 1 && !symbol.starts_with("input ");
      add_leaf(input.leaf, node.next[i].node != 0 ? "leaf" : (is_telling ? symbol : "c"));
      if (node.next[i].node != 0) outputs_[node.next[i]] = of(input.leaf).name;
    }
    if (!node.is_leaf) add_results(node);
  }
}

std::string Names::of(const Output& output) const {
  if (const auto found = outputs_.find(output); found != outputs_.end()) return found->second;
  const auto label = trace_.result_labels.find(output);
  return label == trace_.result_labels.end() ? std::string() : printable(label->second.name);
}

void Names::add_leaf(const Tensor& leaf, const std::string& stem) {
  const auto [entry, is_new] = leaves_.try_emplace(&leaf.state());
  if (!is_new) return;
  const auto label = leaf_labels_.find(&leaf.state());
  const bool is_labelled = label != leaf_labels_.end() && !label->second->name.empty();
  entry->second =
      is_labelled ? Label{unique(label->second->name), label->second->line} : Label{made_up(stem), {}};
}

void Names::add_results(const NodeFacts& node) {
  for (int result = 0; result < std::ssize(node.incoming); ++result) {
    const Output output{node.node, result};
    std::string& name = users_[output];
    if (const auto label = trace_.result_labels.find(output); label != trace_.result_labels.end()) {
      name = label->second.name;
    } else if (node.call && node.call->in_place) {
      const Tensor& old = node.call->inputs[0].leaf;
      const auto constant = old.defined() ? leaf_labels_.find(&old.state()) : leaf_labels_.end();
      name = constant == leaf_labels_.end() ? users_[node.next[0]] : constant->second->name;
    }
    outputs_[output] = name.empty() ? made_up("t") : unique(name);
  }
}

std::string Names::unique(const std::string& name) {
  const int use = ++uses_[name];
  return printable(use == 1 ? name : text("{}#{}", name, use));
}

std::string Names::made_up(const std::string& stem) {
  std::string name;
  do {
    name = stem + std::to_string(++uses_["#" + stem]);
  } while (users_names_.contains(name));
  return name;
}

}  // namespace reel::inspect
