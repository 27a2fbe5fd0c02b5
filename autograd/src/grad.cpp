// The ways to start a pass backward.

#include "reel/autograd/grad.hpp"

#include "reel/core/fail.hpp"
#include "tape/engine.hpp"
#include "tape/observed_pass.hpp"
#include "tape/tensor_state.hpp"

namespace reel {

void Tensor::backward(const BackwardOptions& options, Site site) const { backward(Tensor(), options, site); }

void Tensor::backward(const Tensor& gradient, const BackwardOptions& options, Site site) const {
  const bool retain_graph = options.retain_graph.value_or(options.create_graph);
  const detail::ObservedPass observed({{this, 1}, {&gradient, 1}, true, site});
  detail::Engine engine(retain_graph, options.create_graph);
  engine.seed("backward", *this, gradient);
  engine.run();
}

std::vector<Tensor> autograd::grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& inputs,
                                   const GradOptions& options, Site site) {
  if (inputs.empty()) fail("grad: there are no inputs; name the tensors whose gradients are wanted");
  const std::vector<Tensor>& seeds = options.grad_outputs;
  if (!seeds.empty() && seeds.size() != outputs.size()) {
    fail("grad: {} grad_outputs for {} outputs; give one for each", seeds.size(), outputs.size());
  }
  std::vector<detail::Edge> targets;
  for (const Tensor& input : inputs) {
    if (!input.requires_grad()) {
      fail("grad: input {} does not require grad; call requires_grad_ on it before it is used",
           targets.size());
    }
    targets.push_back(edge_of(input.state()));
  }

  const bool retain_graph = options.retain_graph.value_or(options.create_graph);
  const detail::ObservedPass observed({outputs, seeds, false, site});
  detail::Engine engine(retain_graph, options.create_graph);
  for (std::size_t i = 0; i < outputs.size(); ++i)
    engine.seed("grad", outputs[i], seeds.empty() ? Tensor() : seeds[i]);
  engine.collect_at(std::move(targets));
  engine.run();

  std::vector<Tensor> grads = std::move(engine.collected());
  for (std::size_t i = 0; i < grads.size(); ++i) {
    if (!grads[i].defined() && !options.allow_unused) {
      fail("grad: the outputs do not depend on input {}; pass allow_unused if that is meant", i);
    }
    if (grads[i].defined() && !options.create_graph) grads[i] = grads[i].detach();
  }
  return grads;
}

Tensor autograd::grad(const Tensor& output, const Tensor& input, const GradOptions& options, Site site) {
  return grad(std::vector{output}, std::vector{input}, options, site)[0];
}

}  // namespace reel
