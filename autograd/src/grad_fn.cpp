#include "reel/autograd/grad_fn.hpp"

#include <string_view>

#include "reel/autograd/modes.hpp"
#include "reel/core/fail.hpp"
#include "tape/tensor_state.hpp"

namespace reel {

const detail::Node& GradFn::node() const {
  if (!node_)
    fail(
        "grad_fn: there is no node, since the tensor is a leaf or needs no gradient; test it with `if` "
        "first");
  return *node_;
}

const GradFn* GradFn::operator->() const {
  node();
  return this;
}

const Op& GradFn::op() const { return node().op; }
Site GradFn::site() const { return node().site; }
std::uint64_t GradFn::sequence_nr() const { return node().sequence; }

std::string GradFn::name() const {
  std::string name;
  bool starts_word = true;
  for (const char letter : std::string_view(op().name)) {
    const bool raise = starts_word && letter >= 'a' && letter <= 'z';
    if (letter != '_') name += raise ? static_cast<char>(letter - 'a' + 'A') : letter;
    starts_word = letter == '_';
  }
  return detail::Accumulator::at({node_}) ? name : name + "Backward";
}

std::vector<std::pair<GradFn, int>> GradFn::next_functions() const {
  std::vector<std::pair<GradFn, int>> functions;
  functions.reserve(node().next.size());
  for (const detail::Edge& edge : node().next) functions.emplace_back(GradFn(edge.node), edge.result);
  return functions;
}

std::vector<Tensor> GradFn::saved_values() const {
  const NoGrad off_the_tape;
  node();
  require_saved(*node_);
  std::vector<Tensor> values;
  values.reserve(node().saved.size());
  for (const detail::SavedValue& value : node().saved) values.push_back(read_saved(node_, value.role));
  return values;
}

Tensor GradFn::variable() const {
  const detail::Accumulator* accumulator = detail::Accumulator::at({node_});
  return accumulator && accumulator->leaf ? Tensor(Ref<detail::TensorState>::share(accumulator->leaf))
                                          : Tensor();
}

}  // namespace reel
