#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "reel/autograd/tensor.hpp"

namespace reel {

/// Tensors by name, in the order in which they were added.
class StateDict {
 public:
  using Item = std::pair<std::string, Tensor>;

  StateDict() = default;
  StateDict(std::initializer_list<Item> items);

  /// Adds the tensor, or replaces the one of that name.
  void set(std::string name, Tensor tensor);
  /// Returns whether there was such a name.
  bool erase(std::string_view name);
  // As in a standard container.
  bool contains(std::string_view name) const { return places_.contains(name); }
  /// Throws Error for a name that is not there.
  const Tensor& at(std::string_view name) const;

  /// Sets each of other's tensors, with `prefix` before its name: `all.update(model.state_dict(), "model.")`.
  void update(const StateDict& other, std::string_view prefix = {});
  /// The tensors whose names start with `prefix`, named without it: `all.under("model.")`.
  StateDict under(std::string_view prefix) const;

  std::size_t size() const { return items_.size(); }
  bool empty() const { return items_.empty(); }
  auto begin() const { return items_.begin(); }
  auto end() const { return items_.end(); }

 private:
  std::vector<Item> items_;
  std::map<std::string, std::size_t, std::less<>> places_;
};

}  // namespace reel
