// Lesson 4: broadcasting and its gradient. See docs/course/4-broadcasting.md.

#include "lesson.hpp"
#include "reel/inspect/stepper.hpp"

using namespace reel;
using namespace lesson;

namespace {

void stretch_a_row() {
  Tensor w = tensor({10.0, 20.0, 30.0});
  Tensor stretched = w.expand({2, 3});
  say("stretched = ", stretched, ", strides ", stretched.strides());
}

void sum_on_the_way_back() {
  Tensor x = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}});
  Tensor w = tensor({10.0, 20.0, 30.0}, {.requires_grad = true});
  Tensor loss = (x * w).sum();

  inspect::Stepper stepper(loss);
  stepper.step();  // the sum
  const inspect::Flow to_w = stepper.step().sent[0];
  say("the rule of * gives ", to_w.local);
  say("w receives ", to_w.gradient);
}

void center_each_row() {
  inspect::Checker checker({.on_finding = say_finding});
  Tensor x = tensor({{1.0, 3.0}, {10.0, 30.0}});
  say("without keepdim: ", x - x.mean(1));
  say("with keepdim:    ", x - x.mean(1, keepdim));
}

// Your answer begins here.
/// The gradient of a tensor of this shape, given the gradient g of what it was broadcast to.
Tensor unbroadcast(Tensor g, const Shape& shape) {
  while (g.dim() > shape.size()) g = g.sum(0);
  return g;
}
// Your answer ends here.

Hint check_exercise() {
  const std::pair<Shape, Shape> cases[] = {{{3}, {2, 3}},    {{2, 1}, {2, 3}},    {{3, 1}, {3, 3}},
                                           {{2, 3}, {2, 3}}, {{2, 1}, {2, 2, 2}}, {{1, 2, 1}, {2, 2, 3}},
                                           {Shape{}, {2, 2}}};
  for (const auto& [shape, broadcast] : cases) {
    const Tensor x = zeros(shape, {.requires_grad = true});
    const Tensor g = arange(broadcast.numel()).to(float32).view(broadcast);
    (x + zeros(broadcast)).backward(g);
    const Tensor answer = unbroadcast(g, shape);
    if (matches(answer, x.grad())) continue;
    return join("For the shape ", shape, " and g = ", g, " the engine gives ", x.grad(), ", and you give ",
                answer,
                ". Sum over each dimension that was added or stretched, and keep the stretched ones.");
  }
  return {};
}

}  // namespace

int main() {
  stretch_a_row();
  say();
  sum_on_the_way_back();
  say();
  center_each_row();
  say();
  grade(check_exercise);
}
