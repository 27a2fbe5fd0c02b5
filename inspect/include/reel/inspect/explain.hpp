#pragma once

#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <vector>

#include "reel/autograd/state_dict.hpp"

namespace reel::detail {
struct ExplanationAccess;
}

namespace reel::inspect {

/// The options of explain.
struct ExplainOptions {
  int max_nodes = 400;  ///< of each pass, the ops that are shown; the engine still runs them all
  int max_passes = 10;  ///< beyond these, the first ones and the last are shown
  /// Whether the function runs again, twice or more for each element that is checked.
  bool finite_differences = true;
};

/// The gradient that the last pass brought to a leaf, beside finite differences.
struct LeafCheck {
  enum class Verdict : std::uint8_t {
    agree,
    kink,     ///< the slope differs on the two sides, or the function jumps
    unclear,  ///< rounding drowns the differences, or a value is not finite
    differ,
    unchecked,  ///< see `remark`
  };

  std::string name;
  Tensor gradient;                     ///< undefined if backward did not reach the leaf
  std::vector<std::int64_t> elements;  ///< those that were checked, counted in row-major order
  std::vector<double> differences;     ///< for each of them
  Verdict verdict = Verdict::unchecked;
  std::string remark;  ///< the verdict in words
};

/// What the engine did, node by node.
class Explanation {
 public:
  std::string text() const;
  /// One page that needs no other file, and steps through both passes.
  std::string html() const;
  /// The graph of the last pass, for Graphviz.
  std::string dot() const;
  const std::vector<LeafCheck>& leaves() const;

 private:
  friend struct detail::ExplanationAccess;
  struct State;
  explicit Explanation(std::shared_ptr<const State> state) : story_(std::move(state)) {}

  std::shared_ptr<const State> story_;
};

/// Writes `text()`.
std::ostream& operator<<(std::ostream& out, const Explanation& explanation);

/// Runs `function`, and `backward` from its result, which fills the leaves' `grad` as usual. Passes that the
/// function runs itself are explained too. `leaves` gives names to tensors, as `label` does inside the
/// function. Throws Error, with the remedy, if there is no pass to explain.
Explanation explain(const std::function<Tensor()>& function, const StateDict& leaves = {},
                    const ExplainOptions& options = {}, Site site = {});

}  // namespace reel::inspect
