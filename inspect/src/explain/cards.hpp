#pragma once

#include <string>
#include <vector>

#include "explain/rules.hpp"
#include "explain/trace.hpp"

// One step of an explanation, in words and pictures. The text and the page show the same cards.

namespace reel::inspect {

struct Row {
  std::string label;
  Picture picture;  ///< or none, and then `words`
  std::string words = {};
  std::string remark = {};
  bool is_gradient = true;
};

struct Card {
  enum class Kind : std::uint8_t { forward, seed, backward, leaf, check };

  Kind kind = Kind::forward;
  std::string title;
  std::string rule = {};    ///< as the op states it
  std::string worked = {};  ///< for this case
  std::vector<Row> rows = {};
  Line line = {};
  int vertex = -1;
};

/// The gradients that met at a node, each with the name of the result whose node sent it.
using Arrivals = std::vector<std::pair<std::string, Picture>>;

/// The call as far as its node alone tells it, with the rule's symbols for names.
Case symbolic_case(const NodeFacts& node);

Card forward_card(const Case& call);
Card backward_card(const NodeFacts& node, const Case& call, const Arrivals& arrivals);
Card leaf_card(const NodeFacts& node, const std::string& name, const Arrivals& arrivals);

/// Lines that each start with `margin`.
std::string text_of(const Card& card, std::string_view margin);

}  // namespace reel::inspect
