// The checker, the stepper and `explain` beside each other, and beside callbacks that throw.

#include "checking.hpp"
#include "reel/inspect/inspect.hpp"
#include "reel/inspect/script.hpp"

namespace reel::inspect::test {
namespace {

Tensor half_loss(const Tensor& w) {
  const amp::Autocast half(float16);
  return matmul(ones({1, 2}), w).sum();
}

}  // namespace

TEST_CASE("a paused stepper hides nothing from the checker, and a stepped pass is checked") {
  Expected expected;
  const Tensor w = ones({2, 2}, {.requires_grad = true});
  optim::SGD optimizer({w}, {.lr = 0.1});
  Stepper paused(half_loss(w));
  paused.step();
  paused.step();
  half_loss(w).backward();
  expected.next_line("fp16-without-scaler");
  optimizer.step();
  optimizer.zero_grad();
  paused.finish();
  expected.next_line("fp16-without-scaler");
  optimizer.step();
}

TEST_CASE("explain shows a stepped pass whole, and passes over one that began outside it") {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  Stepper outside(ones({2}, {.requires_grad = true}).exp().sum());
  const auto run = [&] {
    outside.finish();
    const Tensor loss = (x * x).sum();
    Stepper(loss).finish();
    return loss;
  };
  const Explanation explanation = explain(run, {{"x", x}});
  CHECK_EQ(explanation.text().find("Exp"), std::string::npos);
  CHECK_NE(explanation.text().find("2 paths add up in x"), std::string::npos);
  CHECK(explanation.leaves().at(0).verdict == LeafCheck::Verdict::agree);
}

TEST_CASE("explain fills a gradient that the function clears") {
  const Tensor w = tensor({1.0, 2.0}, {.requires_grad = true});
  explain([&] {
    w.set_grad({});
    return (w * w).sum();
  });
  CHECK_EQUAL(w.grad(), tensor({2.0, 4.0}));
}

TEST_CASE("the checker goes on after on_finding has thrown") {
  Checker checker({.on_finding = [](const Finding& finding) { throw Error(finding.rule); }});
  const Tensor w = ones({2, 2}, {.requires_grad = true});
  for (int step = 0; step < 2; ++step) {
    w.sum().backward();
    const NoGrad paused;
    w.sub_(w.grad());
  }
  CHECK_REFUSED(w.sum().backward(), "missing-zero-grad");
  optim::SGD optimizer({w}, {.lr = 0.1});
  optimizer.zero_grad();
  half_loss(w).backward();
  CHECK_REFUSED(optimizer.step(), "fp16-without-scaler");
}

TEST_CASE("two checkers let go of what the program has dropped" * reel::test::cpu_only()) {
  const Expected outer;
  const Expected inner;
  const auto train_another = [] { sigmoid(ones({1 << 18}, {.requires_grad = true})).sum().backward(); };
  const std::int64_t before = allocator(Device()).stats().live_bytes;
  for (int i = 0; i < 100; ++i) train_another();
  CHECK_LT(allocator(Device()).stats().live_bytes, before + (30 << 20));
}

TEST_CASE("the checker leaves the order of nodes as it is, also behind writes through views") {
  const auto order = [] {
    const Tensor base = ones({2, 2}, {.requires_grad = true}) * 2;
    const Tensor row = label("row", base.select(0, 0));
    label("row", row.add_(1));
    const Tensor first = base.exp();
    const Tensor second = row.log();
    std::string names;
    for (Stepper stepper(first.sum() + second.sum()); !stepper.done();) names += stepper.step().node.name();
    return names;
  };
  const std::string plain = order();
  const Expected nothing;
  CHECK_EQ(order(), plain);
}

TEST_CASE("an interpreted program that reads from a GPU in each step is told so once") {
  Checker checker({.on_finding = [](const Finding&) {}});
  const Tensor w = ones({2}, {.requires_grad = true});
  for (int line = 1; line <= 5; ++line) {
    at_script_line(line);
    const Tensor loss = w.sum();
    loss.backward();
    loss.item<float>();
  }
  CHECK_EQ(checker.findings().size(), reel::test::by_device(0, 1));
}

TEST_CASE("asking for the findings changes none") {
  Checker checker;
  const Tensor w = ones({2}, {.requires_grad = true});
  Tensor total = zeros({});
  for (int i = 0; i < 4; ++i) {
    total = total + mse_loss(w, zeros({2}));
    CHECK(checker.findings().empty());
  }
  total.backward();
  checker.finish();
  CHECK(checker.findings().empty());
}

TEST_CASE("what the checker knows of a tensor ends when that is overwritten") {
  Expected expected;
  const Tensor x = rand({3, 3});
  const Tensor mean = x.mean(1);
  mean.copy_(rand({3}));
  Tensor y = x - mean;
  const Tensor column = rand({3, 1});
  column.unsqueeze(0);
  expected.next_line("loss-broadcast");
  y = (column - rand({3})).pow(2).mean();
}

}  // namespace reel::inspect::test
