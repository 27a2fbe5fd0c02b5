#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reel/autograd/state_dict.hpp"

namespace reel::inspect {

/// A mistake that ran without an error.
struct Finding {
  std::string rule;  ///< "missing-zero-grad"
  std::string file;
  int line = 0;
  std::string module;  ///< the path of the module that was running, such as "encoder.0"; may be empty
  std::string what;
  std::string remedy;
};

/// "FILE:LINE: RULE: WHAT", and the remedy on a second line. The file, or both, are left out if unknown.
std::string to_string(const Finding& finding);

/// The options of Checker.
struct CheckOptions {
  std::vector<std::string> off = {};  ///< the names of rules to leave out
  StateDict names = {};               ///< by which findings speak of parameters: `model.named_parameters()`
  /// Is given each finding, once. Without it they are printed on stderr.
  std::function<void(const Finding&)> on_finding = {};
};

/// The names of all the rules.
std::span<const std::string_view> rule_names();

/// Looks for mistakes in what this thread does, until the end of the scope. It changes no result, except that
/// layers run unfused. Throws Error for a name in `off` that is no rule.
class Checker {
 public:
  [[nodiscard]] explicit Checker(const CheckOptions& options = {});
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  ~Checker();

  /// All so far.
  const std::vector<Finding>& findings() const;
  /// Judges what can only be judged when the work is done, such as a parameter that has never had a gradient.
  /// The end of the scope does so too.
  void finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace reel::inspect
