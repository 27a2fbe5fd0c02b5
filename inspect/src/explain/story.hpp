#pragma once

#include "explain/cards.hpp"
#include "explain/listing.hpp"
#include "reel/inspect/explain.hpp"

// An explanation in words, ready to be written as text, a page or a graph.

namespace reel::inspect {

struct Vertex {
  enum class Kind : std::uint8_t { op, leaf, constant, left_out };

  Kind kind = Kind::op;
  std::string name;
  std::string op = {};
  Picture value = {};
  Picture gradient = {};
  int module = -1;  ///< among the story's
};

/// From an input to the op that takes it.
struct Arrow {
  int from;
  int to;
  Picture gradient;  ///< that goes back along it, if any
};

/// One pass backward, and the ops that it goes back over.
struct Chapter {
  int number = 0;
  std::string cut;  ///< says so, if ops are left out
  std::vector<Vertex> vertices;
  std::vector<Arrow> arrows;
  std::vector<Card> cards;
};

struct Story {
  std::vector<Chapter> chapters;
  std::vector<ModuleCall> modules;
  Listing listing;
  std::vector<LeafCheck> leaves;
  Card check;
  std::vector<std::string> notes;
};

struct Explanation::State : Story {};

/// `checks` are those of the leaves of `checked`, in order; it is null if no pass fills leaves.
Story narrate(const Trace& trace, const Pass* checked, std::vector<LeafCheck> checks,
              std::string_view script);

}  // namespace reel::inspect
