// Lesson 8: why fp16 needs loss scaling. See docs/course/8-loss-scaling.md.

#include "lesson.hpp"
#include "reel/amp/amp.hpp"
#include "reel/optim/sgd.hpp"

using namespace reel;
using namespace lesson;

namespace {

void round_to_float16() {
  Tensor x = tensor({1e-2, 1e-4, 1e-6, 1e-7, 1e-8});
  say("float32: ", x);
  say("float16: ", x.to(float16));
}

/// The product runs in `dtype`. The gradient of y is `factor`, and that of w is 10 times as much.
Tensor loss_of(const Tensor& w, double factor, DType dtype) {
  amp::Autocast autocast(dtype);
  Tensor y = matmul(tensor({{10.0}}), w);
  return y.sum() * factor;
}

void lose_a_gradient() {
  inspect::Checker checker({.on_finding = say_finding});
  for (const DType dtype : {float32, float16}) {
    Tensor w = ones({1, 1}, {.requires_grad = true});
    optim::SGD optimizer({w}, {.lr = 0.1});
    loss_of(w, 1e-8, dtype).backward();
    say("in ", dtype, ", w.grad = ", w.grad());
    optimizer.step();
  }
}

void scale_the_loss() {
  Tensor w = ones({1, 1}, {.requires_grad = true});
  (loss_of(w, 1e-8, float16) * 65536).backward();
  say("scaled, w.grad = ", w.grad());
  say("divided again, ", w.grad() / 65536);
}

void let_the_scaler_choose() {
  Tensor w = ones({1, 1}, {.requires_grad = true});
  optim::SGD optimizer({w}, {.lr = 0.1});
  amp::GradScaler scaler;
  for (int step = 0; step < 4; ++step) {
    optimizer.zero_grad();
    scaler.scale(loss_of(w, 0.3, float16)).backward();
    scaler.step(optimizer);
    say("scale ", static_cast<int>(scaler.get_scale()), ": w.grad = ", w.grad(), ", w = ", w);
    scaler.update();
  }
}

// Your answer begins here.
/// Leaves the true gradient in w.grad, and returns whether it is fit for a step.
bool scaled_backward(const Tensor& loss, const Tensor& w, double scale) {
  loss.backward();
  w.set_grad(w.grad() / scale);
  return true;
}
// Your answer ends here.

Hint check_exercise() {
  for (const auto& [factor, scale] : {std::pair{1e-8, 65536.0}, {-2e-9, 1048576.0}, {0.5, 128.0}}) {
    const Tensor w = ones({1, 1}, {.requires_grad = true});
    const Tensor expected = autograd::grad(loss_of(w, factor, float32), w);
    const bool is_fit = scaled_backward(loss_of(w, factor, float16), w, scale);
    if (!matches(w.grad(), expected)) {
      return join("float32 gives ", expected, ", and at a scale of ", static_cast<int>(scale), " you give ",
                  w.grad(), ". Multiply before backward, and divide after it.");
    }
    if (!is_fit) return join("The gradient ", w.grad(), " is fit for a step, and you say that it is not.");
  }
  // Only the second weight's gradient overflows: to infinity, or to NaN where that meets a gate of 0.
  for (const double gate : {1.0, 0.0}) {
    const Tensor w = ones({2, 1}, {.requires_grad = true});
    if (scaled_backward(loss_of(w[Slice(1)] * gate, 0.3, float16), w, 65536)) {
      return join("You call the gradient ", w.grad(), " fit for a step. Is all of it finite?");
    }
  }
  return {};
}

}  // namespace

int main() {
  round_to_float16();
  say();
  lose_a_gradient();
  say();
  scale_the_loss();
  say();
  let_the_scaler_choose();
  say();
  grade(check_exercise);
}
