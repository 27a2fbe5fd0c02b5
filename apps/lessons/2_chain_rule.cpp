// Lesson 2: the chain rule on a tape. See docs/course/2-chain-rule.md.

#include <cmath>

#include "lesson.hpp"
#include "reel/inspect/stepper.hpp"

using namespace reel;
using namespace lesson;

namespace {

void play_the_tape() {
  Tensor w = tensor(3.0, {.requires_grad = true});
  Tensor x = tensor(2.0, {.requires_grad = true});
  Tensor product = w * x;
  Tensor error = product - 1;
  Tensor loss = error.pow(2);
  for (const Tensor& result : {product, error, loss})
    say(result, " was recorded by ", result.grad_fn()->name());
  say();

  for (inspect::Stepper stepper(loss); !stepper.done();) {
    const inspect::Step step = stepper.step();
    say(step.node->name(), " receives ", step.incoming[0]);
    for (const inspect::Flow& flow : step.sent) say("  and sends ", flow.gradient, " to input ", flow.input);
  }
  say("w.grad = ", w.grad(), ", x.grad = ", x.grad());
}

void nudge_the_weight() {
  const auto loss_at = [](double w) { return std::pow(w * 2 - 1, 2); };
  const double nudge = 0.001;
  say("measured slope = ", (loss_at(3 + nudge) - loss_at(3 - nudge)) / (2 * nudge));
}

struct Gradients {
  double w;
  double x;
};

// Your answer begins here.
/// The gradients of loss = sin(w / x)^2.
Gradients backward_by_hand(double w, double x) {
  const double ratio = w / x;
  const double sine = std::sin(ratio);

  const double g_loss = 1;
  const double g_sine = g_loss * 2 * sine;
  const double g_ratio = g_sine;
  return {.w = g_ratio, .x = g_ratio};
}
// Your answer ends here.

Hint check_exercise() {
  for (const auto& [at_w, at_x] : {std::pair{1.0, 2.0}, {-0.5, 1.5}, {3.0, -0.7}}) {
    const Tensor w = tensor(at_w, {.dtype = float64, .requires_grad = true});
    const Tensor x = tensor(at_x, {.dtype = float64, .requires_grad = true});
    sin(w / x).pow(2).backward();
    const Gradients answer = backward_by_hand(at_w, at_x);
    const std::string place = join("At w = ", at_w, " and x = ", at_x, " the engine gives ");
    if (!matches(tensor(answer.w), w.grad())) {
      return join(place, "w the gradient ", w.grad(), ", and you give it ", answer.w,
                  ". Each op multiplies what it receives by its own slope: first sin, then the division.");
    }
    if (!matches(tensor(answer.x), x.grad())) {
      return join(place, "x the gradient ", x.grad(), ", and you give it ", answer.x,
                  ". What is the slope of w / x when only x moves?");
    }
  }
  return {};
}

}  // namespace

int main() {
  play_the_tape();
  say();
  nudge_the_weight();
  say();
  grade(check_exercise);
}
