// The rules for layers and training loops point at the C++ line. tests/eval has more spellings of each.

#include "checking.hpp"

namespace reel::inspect::test {
namespace {

struct Training {
  nn::Sequential model{nn::Linear(3, 4), nn::Tanh(), nn::Dropout(0.25), nn::Linear(4, 2)};
  optim::SGD optimizer{model.parameters(), {.lr = 0.1}};
  Tensor x = randn({6, 3});
  Tensor y = randint(0, 2, {6});
  Expected expected;

  Tensor loss() { return cross_entropy(model(x), y); }
  Tensor half_loss() {
    const amp::Autocast half(float16);
    return loss();
  }
  Tensor step() {
    optimizer.zero_grad();
    Tensor value = loss();
    value.backward();
    optimizer.step();
    return value;
  }
};

}  // namespace

TEST_CASE_FIXTURE(Training, "what a model is fed, and its mode, are checked") {
  expected.next_line("double-softmax");
  cross_entropy(model(x).softmax(1), y);
  nll_loss(model(x).log_softmax(1), y);
  expected.next_line("unscaled-input");
  model(x * 255);
  const NoGrad paused;
  expected.next_line("train-mode-eval");
  model(x);
  model.eval();
  model(x);
}

TEST_CASE_FIXTURE(Training, "a loop without zero_grad is found, and accumulation is not") {
  for (int i = 0; i < 6; ++i) {
    loss().backward();
    if (i % 2 == 0) continue;
    optimizer.step();
    model.zero_grad(i == 1);
  }
  for (int i = 0; i < 4; ++i) {
    loss().backward();
    expected.next_line("missing-zero-grad");
    optimizer.step();
  }
}

TEST_CASE_FIXTURE(Training, "an update by hand is a step too") {
  Tensor w = ones({2}, {.requires_grad = true});
  for (int i = 0; i < 3; ++i) {
    (w * w).sum().backward();
    const NoGrad paused;
    expected.next_line("missing-zero-grad");
    w -= 0.1 * w.grad();
  }
}

TEST_CASE("a parameter without a gradient is named, and one that is frozen or seldom used is not") {
  nn::Sequential model{nn::Linear(2, 2), nn::Linear(2, 2), nn::Linear(2, 2), nn::Linear(2, 2)};
  model.freeze("3.*");
  optim::Adam optimizer(model.parameters());
  Checker checker({.names = model.named_parameters(), .on_finding = [](const Finding&) {}});
  const int line = __LINE__ + 4;
  for (int i = 0; i < 4; ++i) {
    optimizer.zero_grad();
    model[i == 3 ? 1 : 0](ones({2})).sum().backward();
    optimizer.step();
  }
  checker.finish();
  const std::vector<Finding> findings = checker.findings();
  REQUIRE_EQ(findings.size(), 1);
  CHECK_EQ(findings[0].rule, "no-gradient");
  CHECK_EQ(findings[0].line, line);
  CHECK_MESSAGE(findings[0].what.find("reached `2.weight` [2, 2] and `2.bias` [2],") != std::string::npos,
                findings[0].what);
}

TEST_CASE_FIXTURE(Training, "a running total is found unless it is detached") {
  Tensor kept = zeros({});
  Tensor detached = zeros({});
  for (int i = 0; i < 4; ++i) {
    const Tensor value = step();
    expected.next_line("growing-tape");
    kept += value;
    detached += value.detach();
  }
}

TEST_CASE_FIXTURE(Training, "float16 needs a scaler, and unscaling before a clip") {
  amp::GradScaler scaler({.init_scale = 0x1p24});  // so that the first steps overflow
  for (int i = 0; i < 4; ++i) {
    optimizer.zero_grad();
    scaler.scale(half_loss()).backward();
    scaler.unscale(optimizer);
    optim::clip_grad_norm_(model.parameters(), 1);
    scaler.step(optimizer);
    scaler.update();
  }
  CHECK_GT(scaler.skipped_steps(), 0);

  optimizer.zero_grad();
  scaler.scale(loss()).backward();
  expected.next_line("scaled-clip");
  optim::clip_grad_value_(model.parameters(), 1);

  optimizer.zero_grad();
  half_loss().backward();
  expected.next_line("fp16-without-scaler");
  optimizer.step();
}

TEST_CASE_FIXTURE(Training, "a read on every step is found on a GPU, and never on the CPU") {
  const bool is_on_gpu = reel::test::usual_device().is_cuda();
  for (int i = 0; i < 8; ++i) {
    const Tensor value = step().detach();
    if (is_on_gpu) expected.next_line("host-sync");
    value.item<float>();
    if (is_on_gpu) expected.next_line("host-sync");
    value.to(Device::cpu());
    if (i % 2 == 0) value.item<float>();
  }
  for (int i = 0; i < 8; ++i) x.sum().item<float>();
}

TEST_CASE("the checker changes no result") {
  const auto train = [] {
    manual_seed(1);
    nn::Sequential model{nn::Linear(3, 4), nn::Dropout(), nn::BatchNorm1d(4), nn::Linear(4, 1)};
    optim::AdamW optimizer(model.parameters());
    for (int i = 0; i < 3; ++i) {
      mse_loss(model(randn({5, 3}) * 255), randn({5})).backward();
      optimizer.step();
    }
    return model.parameters()[0];
  };
  const Tensor plain = train();
  Checker checker({.on_finding = [](const Finding&) {}});
  const Tensor checked = train();
  checker.finish();
  CHECK_EQ(checker.findings().size(), 3);
  CHECK_EQUAL(checked, plain);
}

}  // namespace reel::inspect::test
