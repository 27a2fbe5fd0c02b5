// Lesson 3: why mean spreads 1/N. See docs/course/3-mean.md.

#include "lesson.hpp"

using namespace reel;
using namespace lesson;

namespace {

void raise_one_input() {
  Tensor x = tensor({1.0, 2.0, 3.0, 6.0}, {.requires_grad = true});
  say("mean = ", x.mean());
  say("with the first input 1 higher, mean = ", (x + tensor({1.0, 0.0, 0.0, 0.0})).mean());
  x.mean().backward();
  say("x.grad = ", x.grad());
}

void grow_the_batch() {
  for (const int size : {1, 4, 100}) {
    Tensor w = tensor(1.0, {.requires_grad = true});
    Tensor x = full({size}, 3.0);
    Tensor of_sum = autograd::grad((w * x).sum(), w);
    Tensor of_mean = autograd::grad((w * x).mean(), w);
    say("batch of ", size, ": the sum gives w ", of_sum, ", the mean gives w ", of_mean);
  }
}

void average_each_row() {
  Tensor x = tensor({{1.0, 2.0, 3.0}, {4.0, 5.0, 6.0}}, {.requires_grad = true});
  Tensor means = x.mean(1);
  Tensor loss = (means * tensor({3.0, 30.0})).sum();
  loss.backward();
  say("means = ", means);
  say("x.grad = ", x.grad());
}

// Your answer begins here.
/// The gradient of a matrix x of this shape, given the gradient g of x.mean(1).
Tensor row_mean_backward(const Tensor& g, const Shape& shape) { return g.unsqueeze(1).expand(shape); }
// Your answer ends here.

Hint check_exercise() {
  for (const Shape& shape : {Shape{2, 4}, Shape{3, 3}, Shape{3, 2}, Shape{1, 5}}) {
    const Tensor x = zeros(shape, {.requires_grad = true});
    const Tensor g = (arange(shape[0]).to(float32) + 1) * 12;
    x.mean(1).backward(g);
    const Tensor answer = row_mean_backward(g, shape);
    if (matches(answer, x.grad())) continue;
    return join("For the shape ", shape, " and g = ", g, " the engine gives ", x.grad(), ", and you give ",
                answer, ". How many inputs share each element of g, and which ones?");
  }
  return {};
}

}  // namespace

int main() {
  raise_one_input();
  say();
  grow_the_batch();
  say();
  average_each_row();
  say();
  grade(check_exercise);
}
