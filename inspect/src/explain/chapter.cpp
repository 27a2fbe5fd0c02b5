#include "explain/chapter.hpp"

#include <algorithm>

#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

class ChapterWriter {
 public:
  ChapterWriter(const Trace& trace, const Pass& pass, const Names& names)
      : trace_(trace), pass_(pass), names_(names) {
    for (const ReachedLeaf& leaf : pass.leaves) reached_[leaf.node] = &leaf;
  }

  Chapter write() && {
    chapter_.number = pass_.number;
    std::vector<Case> cases(pass_.nodes.size());
    for (std::size_t i = cases.size(); i-- > 0;) {
      const NodeFacts& node = pass_.nodes[i];
      if (node.is_leaf) continue;
      cases[i] = case_of(node);
      add_op(node, cases[i]);
      add(forward_card(cases[i]), node.line, vertex_of({node.node, 0}, {}));
    }
    add_seed();
    for (std::size_t i = 0; i < cases.size(); ++i) add_backward(pass_.nodes[i], cases[i]);
    if (pass_.ops_left_out > 0) {
      const auto shown = std::ranges::count(pass_.nodes, false, &NodeFacts::is_leaf);
      chapter_.cut = text("The graph is cut at {} {}. Backward also ran {} earlier {}, which {} not shown.",
                          shown, shown == 1 ? "op" : "ops", pass_.ops_left_out,
                          pass_.ops_left_out == 1 ? "op" : "ops", pass_.ops_left_out == 1 ? "is" : "are");
    }
    return std::move(chapter_);
  }

 private:
  std::string name_of(const Output& output) const {
    const std::string name = names_.of(output);
    return name.empty() ? "..." : name;
  }

  Case case_of(const NodeFacts& node) const {
    Case call = symbolic_case(node);
    for (std::size_t i = 0; i < call.inputs.size(); ++i) {
      Term& term = call.inputs[i];
      term.name = node.next[i].node != 0 ? name_of(node.next[i]) : "";
      if (!node.call) continue;
      const CallFacts::Input& input = node.call->inputs[i];
      term.value = input.value;
      term.is_number = input.is_number;
      if (input.is_number) {
        const std::string symbol = input_symbol(*node.op, static_cast<int>(i));
        const auto is_this = [&](const OpSetting& setting) { return setting.name == symbol; };
        if (std::ranges::none_of(node.call->settings, is_this)) term.name = input.value->text;
        continue;
      }
      if (term.name.empty() && input.value)
        term.name = input.leaf.defined() ? names_.of(input.leaf).name : "...";
    }
    for (int i = 0; i < std::ssize(call.results); ++i) {
      call.results[i].name = name_of({node.node, i});
      if (node.call && i < std::ssize(node.call->results)) call.results[i].value = node.call->results[i];
    }
    if (node.call) call.settings = node.call->settings;
    return call;
  }

  int add_vertex(Vertex vertex) {
    chapter_.vertices.push_back(std::move(vertex));
    return static_cast<int>(chapter_.vertices.size()) - 1;
  }

  /// Ops come oldest first, so a node that has no vertex yet is a leaf, or left out.
  int vertex_of(const Output& output, const CallFacts::Input& input) {
    if (const auto found = nodes_.find(output.node); found != nodes_.end()) return found->second;
    const auto reached = reached_.find(output.node);
    const bool is_reached = reached != reached_.end();
    const bool is_leaf = is_reached || input.leaf.defined();
    return nodes_[output.node] = add_vertex({is_leaf ? Vertex::Kind::leaf : Vertex::Kind::left_out,
                                             name_of(output),
                                             {},
                                             is_reached ? reached->second->value : input.value});
  }

  int constant_vertex(const CallFacts::Input& input) {
    const auto [entry, is_new] = constants_.try_emplace(&input.leaf.state());
    if (is_new)
      entry->second = add_vertex({Vertex::Kind::constant, names_.of(input.leaf).name, {}, input.value});
    return entry->second;
  }

  /// A tensor that one call of a module alone uses, and that is not what it was given, is drawn inside it.
  void place(int vertex, bool is_first_use, std::size_t input, int module) {
    Vertex& placed = chapter_.vertices[vertex];
    if (placed.kind == Vertex::Kind::op || placed.kind == Vertex::Kind::left_out) return;
    const bool is_own = module >= 0 && (placed.name.find('.') != std::string::npos ||
                                        (input > 0 && !trace_.modules[module].type.ends_with("Loss")));
    placed.module = is_own && (is_first_use || placed.module == module) ? module : -1;
  }

  void add_op(const NodeFacts& node, const Case& call) {
    // A rebuilt view belongs with the op before it.
    if (node.call) module_ = node.call->module;
    std::vector<Arrow> arrows;
    for (std::size_t i = 0; i < node.next.size(); ++i) {
      const CallFacts::Input input = node.call ? node.call->inputs[i] : CallFacts::Input();
      const bool is_constant = node.next[i].node == 0;
      if (is_constant && (!input.leaf.defined() || input.is_number)) continue;
      const std::size_t known = chapter_.vertices.size();
      const int from = is_constant ? constant_vertex(input) : vertex_of(node.next[i], input);
      place(from, chapter_.vertices.size() > known, i, module_);
      const auto sent = std::ranges::find(node.sent, static_cast<int>(i), &NodeFacts::Sent::input);
      arrows.push_back({from, 0, sent == node.sent.end() ? nullptr : sent->gradient});
    }
    const std::string name = call.results[0].name + (call.results.size() > 1 ? ", ..." : "");
    const int vertex = nodes_[node.node] = add_vertex(
        {Vertex::Kind::op, name, printable(op_text(call)), call.results[0].value, call.gradient, module_});
    for (const Arrow& arrow : arrows) chapter_.arrows.push_back({arrow.from, vertex, arrow.gradient});
  }

  void add_seed() {
    if (pass_.seeds.empty()) return;
    const std::string start = name_of(pass_.seeds[0].first);
    Card card{Card::Kind::seed, text("{} from {}", pass_.fills_leaves ? "Backward" : "autograd.grad", start)};
    if (trace_.pass_count > 1) card.title += text(" (pass {} of {})", pass_.number, trace_.pass_count);
    for (const auto& [output, gradient] : pass_.seeds) {
      const bool is_one = gradient->text == "1";
      card.rows.push_back(
          {"to " + name_of(output),
           gradient,
           {},
           is_one ? text("the derivative of {} with respect to itself", name_of(output)) : ""});
      arrivals_[output.node].emplace_back("the start", gradient);
    }
    add(std::move(card), pass_.is_programs_own ? pass_.line : Line(), vertex_of(pass_.seeds[0].first, {}));
  }

  void add_backward(const NodeFacts& node, const Case& call) {
    const int vertex = vertex_of({node.node, 0}, {});
    const Arrivals& arrivals = arrivals_[node.node];
    if (node.is_leaf) {
      const auto reached = reached_.find(node.node);
      chapter_.vertices[vertex].gradient = node.incoming[0];
      return add(leaf_card(node, name_of({node.node, 0}), arrivals),
                 reached == reached_.end() ? Line() : names_.of(reached->second->leaf).line, vertex);
    }
    add(backward_card(node, call, arrivals), node.line, vertex);
    for (const NodeFacts::Sent& sent : node.sent) {
      arrivals_[node.next[sent.input].node].emplace_back(call.results[0].name, sent.gradient);
    }
  }

  void add(Card card, const Line& line, int vertex) {
    card.line = line;
    card.vertex = vertex;
    chapter_.cards.push_back(std::move(card));
  }

  const Trace& trace_;
  const Pass& pass_;
  const Names& names_;
  Chapter chapter_;
  int module_ = -1;
  std::map<std::uint64_t, const ReachedLeaf*> reached_;
  std::map<std::uint64_t, int> nodes_;
  std::unordered_map<const void*, int> constants_;
  std::map<std::uint64_t, Arrivals> arrivals_;
};

}  // namespace

Chapter chapter_of(const Trace& trace, const Pass& pass, const Names& names) {
  return ChapterWriter(trace, pass, names).write();
}

}  // namespace reel::inspect
