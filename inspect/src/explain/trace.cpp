#include "explain/trace.hpp"

#include <cmath>

namespace reel::inspect {

NodeFacts facts_of(const Step& step) {
  NodeFacts facts;
  facts.node = step.node.sequence_nr();
  facts.op = &step.node.op();
  for (const auto& [node, result] : step.node.next_functions()) {
    facts.next.push_back({node ? node.sequence_nr() : 0, result});
  }
  facts.is_leaf = facts.next.empty();
  for (const Tensor& gradient : step.incoming) facts.incoming.push_back(picture_of(gradient));
  for (const Step::Saved& saved : step.saved) facts.saved.emplace_back(saved.name, picture_of(saved.value));
  for (const Flow& flow : step.sent) {
    const Picture local = picture_of(flow.local);
    const bool is_as_given =
        flow.local.shape() == flow.gradient.shape() && flow.local.dtype() == flow.gradient.dtype();
    facts.sent.push_back(
        {flow.input, local, is_as_given ? local : picture_of(flow.gradient), picture_of(flow.waiting)});
  }
  facts.grad_before = picture_of(step.grad_before);
  facts.grad_after = picture_of(step.grad_after);
  return facts;
}

double value_of(const PassEvent& pass) {
  double total = 0;
  for (std::size_t i = 0; i < pass.outputs.size(); ++i) {
    if (!pass.outputs[i].defined()) continue;
    Tensor output = pass.outputs[i].to(float64);
    const Tensor gradient = i < pass.gradients.size() ? pass.gradients[i] : Tensor();
    // The engine refuses a gradient of another shape, in its own words.
    if (gradient.defined() && gradient.shape() == output.shape())
      output = output * gradient.to(output.device(), float64);
    total += output.sum().item<double>();
  }
  return total;
}

double epsilon_of(DType dtype) {
  if (dtype == bfloat16) return std::ldexp(1, -7);
  if (dtype == float16) return std::ldexp(1, -10);
  return std::ldexp(1, dtype == float32 ? -23 : -52);
}

}  // namespace reel::inspect
