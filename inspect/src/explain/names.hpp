#pragma once

#include <set>
#include <unordered_map>

#include "explain/trace.hpp"

namespace reel::inspect {

/// A name for each value of one pass. The user's are kept; a second value of one name is `h#2`.
class Names {
 public:
  Names(const Trace& trace, const Pass& pass);

  /// Empty for a value that the pass does not show.
  std::string of(const Output& output) const;
  /// For a leaf, or a tensor that needs no gradient.
  const Label& of(const Tensor& leaf) const { return leaves_.at(&leaf.state()); }

 private:
  void add_leaf(const Tensor& leaf, const std::string& stem);
  void add_results(const NodeFacts& node);
  std::string unique(const std::string& name);
  std::string made_up(const std::string& stem);

  const Trace& trace_;
  std::unordered_map<const void*, const Label*> leaf_labels_;
  std::set<std::string> users_names_;
  std::map<std::string, int> uses_;  ///< of each name, and of each stem
  std::map<Output, std::string> outputs_;
  std::map<Output, std::string> users_;  ///< as the user wrote them
  std::unordered_map<const void*, Label> leaves_;
};

}  // namespace reel::inspect
