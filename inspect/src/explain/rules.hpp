#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "explain/picture.hpp"
#include "reel/autograd/observer.hpp"

// An op's derivative, which is text, with the names and numbers of one call put in.

namespace reel::inspect {

/// What the op's derivative calls an input: "x", "target"; or "input 2".
std::string input_symbol(const Op& op, int input);
std::string_view result_symbol(const Op& op);

/// An input or a result of one call.
struct Term {
  std::string name;  ///< empty for an optional input that was left out
  Picture value = {};
  Picture sent = {};       ///< what the formula gave for this input, if it needed a gradient
  bool is_number = false;  ///< and then it is its own name
};

struct Case {
  const Op* op = nullptr;
  std::vector<Term> inputs;
  std::vector<Term> results;
  Picture gradient;  ///< of the first result that has one
  std::vector<OpSetting> settings;
};

/// "for y = mul(a, b): da = g * b, db = g * a"
std::string general_rule(const Case& call);
/// "Mul: x gets g * w = 1 * 3 = 3"
std::string worked_rule(const Case& call);
/// "y = mul(x, w)"
std::string call_text(const Case& call);
/// For a box of the graph, whose arrows show the tensors: "mul", or with a number "mul(_, 8)"
std::string op_text(const Case& call);

}  // namespace reel::inspect
