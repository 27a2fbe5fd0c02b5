#pragma once

#include <map>
#include <set>
#include <tuple>

#include "places.hpp"
#include "reel/inspect/checker.hpp"

namespace reel::inspect {

/// Takes what the rules find, and passes each finding on once for its rule and line.
class Reporter : public Places {
 public:
  explicit Reporter(const CheckOptions& options);

  bool has_reported(std::string_view rule, const Place& place) const {
    return reported_.contains({rule, place.file, place.line});
  }
  void report(std::string_view rule, const Place& place, std::string what, std::string remedy);
  const std::vector<Finding>& findings() const { return findings_; }

  /// "`head.weight` [10, 64]", or "a parameter [10, 64]".
  std::string describe(const Tensor& parameter) const;
  /// Whichever suits the language of the user's program.
  const char* spelled(const char* in_cpp, const char* in_python) const {
    return is_script() ? in_python : in_cpp;
  }

  void named(std::string_view name, const Tensor& tensor) override;
  void pass_end(const PassEvent&) override { ++passes_; }

 private:
  StateDict names_;
  std::function<void(const Finding&)> on_finding_;
  std::set<std::tuple<std::string_view, std::string_view, int>> reported_;
  std::int64_t passes_ = 0;
  std::map<std::pair<std::string_view, std::string>, std::int64_t> first_told_;  ///< after so many passes
  std::vector<Finding> findings_;
};

}  // namespace reel::inspect
