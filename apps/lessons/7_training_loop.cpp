// Lesson 7: a training loop by hand. See docs/course/7-training-loop.md.

#include "lesson.hpp"
#include "reel/optim/sgd.hpp"

using namespace reel;
using namespace lesson;

namespace {

void fit_a_line(double learning_rate) {
  say("learning rate ", learning_rate);
  Tensor x = tensor({-1.0, 1.0});
  Tensor y = tensor({-1.0, 3.0});
  Tensor w = tensor(0.0, {.requires_grad = true});
  Tensor b = tensor(0.0, {.requires_grad = true});

  for (int step = 1; step <= 3; ++step) {
    Tensor loss = (w * x + b - y).pow(2).mean();
    loss.backward();
    {
      NoGrad paused;
      w -= learning_rate * w.grad();
      b -= learning_rate * b.grad();
    }
    w.set_grad({});
    b.set_grad({});
    say("  step ", step, ": the loss was ", loss, ", and now w = ", w, ", b = ", b);
  }
}

// Your answer begins here.
/// One step after backward. The velocity starts as zeros, and is kept from step to step.
void momentum_step(Tensor& w, Tensor& velocity, double learning_rate, double momentum) {
  NoGrad paused;
  velocity = momentum * velocity;
  w -= learning_rate * w.grad();
  w.set_grad({});
}
// Your answer ends here.

Hint check_exercise() {
  const auto loss_of = [](const Tensor& w) { return (w * tensor({1.0, 2.0}) - 3).pow(2).mean(); };
  for (const auto& [learning_rate, momentum] : {std::pair{0.1, 0.9}, {0.25, 0.5}}) {
    Tensor w = zeros({2}, {.requires_grad = true});
    Tensor velocity = zeros({2});
    const Tensor expected = zeros({2}, {.requires_grad = true});
    optim::SGD optimizer({expected}, {.lr = learning_rate, .momentum = momentum});
    for (int step = 1; step <= 4; ++step) {
      optimizer.zero_grad();
      loss_of(expected).backward();
      optimizer.step();

      loss_of(w).backward();
      momentum_step(w, velocity, learning_rate, momentum);
      if (!w.requires_grad() || !w.is_leaf())
        return "w is no longer the leaf that it was. Write into it, with -=.";
      if (w.grad().defined() && w.grad().any().item<bool>())
        return "w.grad is not cleared for the next step.";
      if (matches(w, expected)) continue;
      return join("After step ", step, " optim::SGD has w = ", expected, ", and you have ", w,
                  ". Shrink the velocity, add the gradient to it, and step against the velocity.");
    }
  }
  return {};
}

}  // namespace

int main() {
  fit_a_line(0.25);
  say();
  fit_a_line(1.5);
  say();
  grade(check_exercise);
}
