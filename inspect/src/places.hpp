#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "reel/autograd/observer.hpp"

namespace reel::inspect {

/// Where in the user's program something happened.
struct Place {
  std::string_view file;  ///< empty in an interpreted program
  int line = 0;
  std::string_view module;  ///< the path of the running module; valid while its Places lives

  friend bool operator==(const Place&, const Place&) = default;
};

/// Follows the user's program. An op that reel's own code calls counts for the user's latest line.
class Places : public Observer {
 public:
  /// Of what is running now.
  Place of(Site site) const;
  /// Of the op that made the node.
  Place of(const GradFn& node) const;
  /// Whether an interpreter runs the program.
  bool is_script() const { return script_line_ > 0; }

  bool is_in_module() const { return !modules_.empty(); }

  void at_script_line(int line) { script_line_ = line; }
  virtual void named(std::string_view, const Tensor&) {}

  void op_begin(const OpEvent& event) override;
  void pass_begin(const PassEvent& event) override { note(event.site); }
  void module_enter(const ModuleEvent& event) override;
  void module_leave(const ModuleEvent& event) override;
  void optimizer(const OptimizerEvent& event) override { note(event.site); }

 private:
  void note(Site site);

  int script_line_ = 0;
  Place latest_;  ///< of the user's
  std::set<std::string, std::less<>> paths_;
  std::vector<std::string_view> modules_;
  /// Each place, with the newest node before its ops; the oldest are forgotten.
  std::deque<std::pair<std::uint64_t, Place>> log_;
};

}  // namespace reel::inspect
