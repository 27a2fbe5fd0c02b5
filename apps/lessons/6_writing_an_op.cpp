// Lesson 6: writing an op. See docs/course/6-writing-an-op.md.

#include "lesson.hpp"

using namespace reel;
using namespace lesson;

namespace {

struct Cube : autograd::Function<Cube> {
  static constexpr Op op{"cube", "dx = g * 3 * x^2"};

  static Tensor forward(autograd::Context& context, const Tensor& x) {
    context.save_for_backward({x});
    return x * x * x;
  }
  static Tensor backward(autograd::Context& context, const Tensor& g) {
    const Tensor& x = context.saved(0);
    return g * 3 * x * x;
  }
};

struct CarelessCube : autograd::Function<CarelessCube> {
  static Tensor forward(autograd::Context& context, const Tensor& x) { return Cube::forward(context, x); }
  static Tensor backward(autograd::Context& context, const Tensor&) {
    const Tensor& x = context.saved(0);
    return 3 * x * x;
  }
};

void use_the_op() {
  Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  Tensor y = Cube::apply(x);
  y.sum().backward();
  say("y = ", y, ", recorded by ", y.grad_fn()->name());
  say("x.grad = ", x.grad());
}

template <class Candidate>
void examine(const char* name) {
  Tensor x = tensor({1.0, 2.0}, {.dtype = float64, .requires_grad = true});
  say(name);
  say("  under sum:  ", autograd::grad(Candidate::apply(x).sum(), x));
  say("  under mean: ", autograd::grad(Candidate::apply(x).mean(), x));
  const auto function = [](const std::vector<Tensor>& inputs) { return Candidate::apply(inputs[0]); };
  say("  gradcheck ", gradcheck(function, {x}, {.raise_exception = false}) ? "passes" : "fails");
}

// Your answer begins here.
/// The length sqrt(a^2 + b^2), for two tensors of one shape.
struct Length : autograd::Function<Length> {
  static Tensor forward(autograd::Context& context, const Tensor& a, const Tensor& b) {
    context.save_for_backward({a, b});
    return sqrt(a * a + b * b);
  }
  static std::vector<Tensor> backward(autograd::Context& context, const Tensor& g) {
    const Tensor& a = context.saved(0);
    const Tensor& b = context.saved(1);
    return {g * a, g * b};
  }
};
// Your answer ends here.

Hint check_exercise() {
  const Tensor a = tensor({3.0, -5.0, 0.0}, {.dtype = float64, .requires_grad = true});
  const Tensor b = tensor({4.0, 12.0, -2.0}, {.dtype = float64, .requires_grad = true});
  const Tensor expected = sqrt(a * a + b * b);
  const Tensor answer = Length::apply(a, b);
  const std::string place = join("For a = ", a, " and b = ", b);
  if (!matches(answer, expected)) return join(place, " forward must give ", expected, ", not ", answer, ".");

  const std::vector<Tensor> slopes = autograd::grad({expected.sum()}, {a, b});
  const std::vector<Tensor> yours = autograd::grad({answer.sum()}, {a, b});
  for (const int input : {0, 1}) {
    if (matches(yours[input], slopes[input])) continue;
    return join(place, " the slopes in ", input == 0 ? "a" : "b", " are ", slopes[input], ", and you give ",
                yours[input], ". The slope of sqrt(u) is 1 / (2 * sqrt(u)).");
  }
  const auto length = [](const std::vector<Tensor>& inputs) { return Length::apply(inputs[0], inputs[1]); };
  if (gradcheck(length, {a, b}, {.raise_exception = false})) return {};
  return "It is right while g is 1, but gradcheck fails. Does each gradient use g?";
}

}  // namespace

int main() {
  use_the_op();
  say();
  examine<Cube>("Cube");
  examine<CarelessCube>("CarelessCube");
  say();
  grade(check_exercise);
}
