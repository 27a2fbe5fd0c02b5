// The rules for shapes and values point at the C++ line. tests/eval has more spellings of each.

#include "checking.hpp"

namespace reel::inspect::test {

TEST_CASE("a reduction without keepdim is found where it is broadcast, once in a loop") {
  Expected expected;
  const Tensor x = rand({3, 3}) + 1;
  for (int i = 0; i < 3; ++i) {
    const Tensor mean = x.mean(1);
    expected.next_line("reduced-axis-broadcast");
    Tensor y = x - mean;
    expected.next_line("reduced-axis-broadcast");
    y = div(x, x.var(1).sqrt() + 1);
    y = x - x.mean(1, keepdim) - x.mean(0) - mean.unsqueeze(1);
  }
}

TEST_CASE("a loss of a column against a vector is found") {
  Expected expected;
  const Tensor prediction = randn({4, 1});
  const Tensor target = randn({4});
  nn::L1Loss criterion;
  expected.next_line("loss-broadcast");
  Tensor loss = mse_loss(prediction, target);
  expected.next_line("loss-broadcast");
  loss = criterion(prediction, target);
  expected.next_line("loss-broadcast");
  loss = (prediction - target).pow(2).mean();
  loss = mse_loss(prediction.squeeze(1), target);
}

TEST_CASE("casts that lose values, and sums that wrap, are found") {
  Expected expected;
  const Tensor x = tensor({200.0, 1e5});
  expected.next_line("lossy-cast");
  Tensor y = x.to(float16);
  expected.next_line("lossy-cast");
  y = (x * 1e-6).to(uint8);
  y = x.to(bfloat16);
  Tensor bytes = x.clamp(0, 200).to(uint8);
  expected.next_line("integer-wrap");
  y = bytes + bytes;
  y = bytes.to(int32) + bytes - (bytes - 200);
  expected.next_line("integer-wrap");
  bytes -= 201;
}

TEST_CASE("NaN and infinity are blamed on the line of the op that made them, also in backward") {
  Expected expected;
  const Tensor x = tensor({0.0, 1.0}, {.requires_grad = true});
  expected.next_line("non-finite");
  const Tensor logs = x.log();
  const Tensor later = logs * 0;
  expected.next_line("non-finite");
  const Tensor roots = x.sqrt();
  (roots * 2).sum().backward();
  x.masked_fill(x == 0, -INFINITY).softmax(0).sum().backward();
}

TEST_CASE("a finding has the module, what happened and the remedy") {
  nn::Sequential model{nn::Identity(), nn::Sequential{nn::Linear(2, 2)}};
  std::vector<Finding> told;
  Checker checker({.on_finding = [&](const Finding& finding) { told.push_back(finding); }});
  const int line = __LINE__ + 1;
  model(tensor({{0.0, 255.0}}));
  REQUIRE_EQ(told.size(), 1);
  CHECK_EQ(told[0].module, "1.0");
  const std::string text = to_string(told[0]);
  CHECK_MESSAGE(text.starts_with(__FILE__ ":" + std::to_string(line) + ": unscaled-input: in module 1.0, "),
                text);
  CHECK(text.find("from 0 to 255") != std::string::npos);
  CHECK(text.find("\n  remedy: divide") != std::string::npos);
  CHECK_EQ(checker.findings().size(), 1);
}

TEST_CASE("a rule is turned off by its name") {
  CHECK_EQ(rule_names().size(), 14);
  CHECK_REFUSED(Checker({.off = {"lossy"}}), "\"lossy\"", "lossy-cast", "host-sync");
  Expected expected({"non-finite", "integer-wrap"});
  Tensor y = zeros({2}).log() + (zeros({2}, {.dtype = uint8}) - 1);
  expected.next_line("lossy-cast");
  y = full({2}, 1e6).to(float16);
}

}  // namespace reel::inspect::test
