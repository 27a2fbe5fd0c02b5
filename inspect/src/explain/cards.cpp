#include "explain/cards.hpp"

#include <algorithm>

#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

constexpr std::size_t most_rows_of_a_kind = 8;

void append(Card& card, std::vector<Row> rows) {
  if (rows.size() > most_rows_of_a_kind + 1) {
    const std::size_t left_out = rows.size() - most_rows_of_a_kind;
    rows.resize(most_rows_of_a_kind);
    rows.push_back({"...", nullptr, text("and {} more", left_out)});
  }
  card.rows.insert(card.rows.end(), rows.begin(), rows.end());
}

std::string summed_dimensions(const Shape& from, const Shape& to) {
  const auto added = std::ssize(from) - std::ssize(to);
  std::vector<std::string> dims;
  for (int dim = 0; dim < std::ssize(from); ++dim) {
    if (dim < added || from[dim] != to[dim - added]) dims.push_back(std::to_string(dim));
  }
  std::string list = dims.size() == 1 ? "dimension " : "dimensions ";
  for (std::size_t i = 0; i < dims.size(); ++i)
    list += (i == 0 ? "" : (i + 1 == dims.size() ? " and " : ", ")) + dims[i];
  return list;
}

void add_sent(const NodeFacts::Sent& sent, const std::string& name, std::vector<Row>& rows) {
  std::vector<std::string> remarks;
  if (count_in(sent.local) != count_in(sent.gradient)) {
    rows.push_back({"to " + name + ", unsummed", sent.local});
    remarks.push_back(text("{} was broadcast from {} to {}, so this is summed over {}", name,
                           sent.gradient->shape.empty() ? "a scalar" : to_string(sent.gradient->shape),
                           sent.local->shape, summed_dimensions(sent.local->shape, sent.gradient->shape)));
  }
  if (sent.local->dtype != sent.gradient->dtype) {
    remarks.push_back(text("converted from {} to {}", sent.local->dtype, sent.gradient->dtype));
  }
  if (sent.waiting)
    remarks.push_back(is_short(sent.waiting)
                          ? text("it adds to {}, which came by another path", sent.waiting->text)
                          : "it adds to what came by another path");
  std::string remark;
  for (const std::string& part : remarks) remark += (remark.empty() ? "" : "; ") + part;
  rows.push_back({"to " + name, sent.gradient, {}, remark});
}

void add_incoming(const NodeFacts& node, const std::vector<Term>& results, const Arrivals& arrivals,
                  Card& card) {
  const bool has_one_result = node.incoming.size() == 1;
  std::vector<Row> rows;
  if (node.paths > 1) {
    for (const auto& [sender, gradient] : arrivals) rows.push_back({"from " + sender, gradient});
    append(card, std::exchange(rows, {}));
  }
  for (std::size_t i = 0; i < node.incoming.size(); ++i) {
    if (!node.incoming[i]) continue;
    const bool adds_up = has_one_result && node.paths > 1 && !node.is_leaf;
    rows.push_back({has_one_result ? "incoming g" : "incoming g of " + results[i].name,
                    node.incoming[i],
                    {},
                    adds_up ? text("{} paths add up in {}", node.paths, results[i].name) : ""});
  }
  append(card, std::move(rows));
}

/// The name in this call of what the rule has a symbol for.
std::string name_for(const std::string& symbol, const Case& call) {
  if (symbol == result_symbol(*call.op)) return call.results.size() == 1 ? call.results[0].name : "result";
  for (int i = 0; i < std::ssize(call.inputs); ++i) {
    if (input_symbol(*call.op, i) == symbol) return call.inputs[i].is_number ? "number" : call.inputs[i].name;
  }
  return symbol;
}

}  // namespace

Case symbolic_case(const NodeFacts& node) {
  const auto saved = [&](std::string_view symbol) {
    const auto found = std::ranges::find(node.saved, symbol, &std::pair<std::string, Picture>::first);
    return found == node.saved.end() ? nullptr : found->second;
  };
  Case call;
  call.op = node.op;
  for (int i = 0; i < std::ssize(node.next); ++i) {
    const std::string symbol = input_symbol(*node.op, i);
    call.inputs.push_back({symbol, saved(symbol)});
  }
  for (const NodeFacts::Sent& sent : node.sent) call.inputs[sent.input].sent = sent.local;
  const std::string result(result_symbol(*node.op));
  for (std::size_t i = 0; i < node.incoming.size(); ++i) {
    const bool is_alone = node.incoming.size() == 1;
    call.results.push_back(
        {is_alone ? result : result + std::to_string(i), is_alone ? saved(result) : nullptr});
    if (!call.gradient) call.gradient = node.incoming[i];
  }
  return call;
}

Card forward_card(const Case& call) {
  Card card{Card::Kind::forward, call_text(call)};
  for (const std::vector<Term>* terms : {&call.inputs, &call.results}) {
    std::vector<Row> rows;
    for (const Term& term : *terms) {
      const bool is_shown = std::ranges::find(rows, term.name, &Row::label) != rows.end();
      if (term.value && !term.is_number && !is_shown) rows.push_back({term.name, term.value, {}, {}, false});
    }
    append(card, std::move(rows));
  }
  return card;
}

Card backward_card(const NodeFacts& node, const Case& call, const Arrivals& arrivals) {
  Card card{Card::Kind::backward, call_text(call), general_rule(call), worked_rule(call)};
  add_incoming(node, call.results, arrivals, card);
  std::vector<Row> rows;
  rows.reserve(node.saved.size());
  for (const auto& [symbol, value] : node.saved)
    rows.push_back({"saved " + name_for(symbol, call), value, {}, {}, false});
  if (rows.empty()) rows.push_back({"saved", nullptr, "nothing"});
  append(card, std::exchange(rows, {}));
  for (const NodeFacts::Sent& sent : node.sent) add_sent(sent, call.inputs[sent.input].name, rows);
  append(card, std::move(rows));
  return card;
}

Card leaf_card(const NodeFacts& node, const std::string& name, const Arrivals& arrivals) {
  const std::string paths = node.paths > 1 ? text("{} paths add up in {}, and ", node.paths, name) : "";
  const std::string fate = text("g {} {}.grad", node.grad_before ? "is added to" : "becomes", name);
  Card card{Card::Kind::leaf, "leaf " + name, text("for a leaf x: {}", node.op->derivative),
            "AccumulateGrad: " + paths + fate};
  add_incoming(node, {}, arrivals, card);
  card.rows.push_back({".grad before", node.grad_before, "None"});
  card.rows.push_back({".grad after", node.grad_after, "None"});
  return card;
}

std::string text_of(const Card& card, std::string_view margin) {
  constexpr std::size_t label_width = 14;
  std::string lines = text("{}{}\n", margin, card.title);
  if (!card.worked.empty()) lines += text("{}{}\n", margin, card.worked);
  std::size_t width = label_width;
  for (const Row& row : card.rows) width = std::max(width, row.label.size());
  const auto add = [&](std::string_view label, std::string_view words) {
    lines += text("{}  {:{}} {}\n", margin, label, width, words);
  };
  if (!card.rule.empty()) add("rule", card.rule);
  for (const Row& row : card.rows) {
    add(row.label, row.picture ? text_of(row.picture) : row.words);
    if (!row.remark.empty()) add("", row.remark);
  }
  return lines;
}

}  // namespace reel::inspect
