// The stepper and the explanation, on every row of the table of ops.

#include <cstring>
#include <set>

#include "autograd/declared_ops.hpp"
#include "reel/inspect/inspect.hpp"
#include "reel/selftest/op_table.hpp"
#include "support/tensors.hpp"

using namespace reel;
using selftest::OpCase;

namespace {

std::vector<Tensor> inputs_for(const OpCase& row, DType dtype) {
  manual_seed(11);
  std::vector<Tensor> inputs;
  inputs.reserve(row.shapes.size());
  for (const Shape& shape : row.shapes)
    inputs.push_back(randn(shape, {.dtype = dtype, .requires_grad = true}));
  return inputs;
}

Tensor loss_of(const OpCase& row, const std::vector<Tensor>& inputs) {
  manual_seed(12);
  const Tensor out = row.function(inputs);
  return (out * randn(out.shape(), {.dtype = out.dtype()})).sum();
}

bool have_same_bits(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() == b.defined();
  const std::vector<double> first = a.to_vector<double>();
  const std::vector<double> second = b.to_vector<double>();
  return a.shape() == b.shape() && a.dtype() == b.dtype() &&
         (first.empty() || std::memcmp(first.data(), second.data(), first.size() * sizeof(double)) == 0);
}

}  // namespace

TEST_CASE("for every op, the stepper and explain give the bits of backward") {
  for (const OpCase& row : selftest::differentiable_rows()) {
    const std::string text = row.text;
    CAPTURE(text);
    const std::vector<Tensor> plain = inputs_for(row, float32);
    loss_of(row, plain).backward();
    const std::vector<Tensor> stepped = inputs_for(row, float32);
    for (inspect::Stepper stepper(loss_of(row, stepped)); !stepper.done();) stepper.step();
    for (std::size_t i = 0; i < plain.size(); ++i) CHECK(have_same_bits(stepped[i].grad(), plain[i].grad()));

    const std::vector<Tensor> explained = inputs_for(row, float32);
    inspect::explain([&] { return loss_of(row, explained); }, {}, {.finite_differences = false});
    for (std::size_t i = 0; i < plain.size(); ++i)
      CHECK(have_same_bits(explained[i].grad(), plain[i].grad()));
  }
}

TEST_CASE("every op's rule is shown, and its gradient agrees with the differences" * test::cpu_only()) {
  std::set<std::string> shown;
  for (const OpCase& row : selftest::differentiable_rows()) {
    const std::string text = row.text;
    CAPTURE(text);
    const std::vector<Tensor> inputs = inputs_for(row, float64);
    const auto loss = [&] { return loss_of(row, inputs); };
    // Some ops are run only by the gradients of others.
    const auto higher_order = [&] {
      Tensor total = row.function(inputs).pow(2).sum();
      for (int order = 1; order <= 2; ++order) {
        for (const Tensor& gradient : autograd::grad({total}, inputs, {.create_graph = true}))
          total = total + gradient.pow(2).sum();
      }
      return total;
    };
    const inspect::Explanation first = inspect::explain(loss);
    for (const inspect::LeafCheck& leaf : first.leaves()) {
      CHECK_MESSAGE((leaf.verdict == inspect::LeafCheck::Verdict::agree || leaf.gradient.numel() == 0),
                    leaf.remark);
    }

    const auto check_rules = [&](const Tensor& result, const std::string& explanation) {
      for (inspect::Stepper stepper(result); !stepper.done();) {
        const inspect::Step step = stepper.step();
        const Op& op = step.node.op();
        const std::string name = op.name;
        CAPTURE(name);
        REQUIRE(op.derivative != nullptr);
        CHECK(to_string(step).find(op.derivative) != std::string::npos);
        CHECK(explanation.find(op.derivative) != std::string::npos);
        shown.insert(name);
      }
    };
    check_rules(loss(), first.text());
    check_rules(
        higher_order(),
        inspect::explain(higher_order, {}, {.max_nodes = 10'000, .finite_differences = false}).text());
  }

  const std::map<std::string, bool> declared = test::declared_ops();
  CHECK_GT(declared.size(), 50);
  for (const auto& op : declared) {
    if (op.second) CHECK_MESSAGE(shown.contains(op.first), op.first, " was not explained");
  }
}
