// Lesson 5: accumulation and zero_grad. See docs/course/5-accumulation.md.

#include "lesson.hpp"
#include "reel/optim/sgd.hpp"

using namespace reel;
using namespace lesson;

namespace {

void add_up_paths_and_passes() {
  Tensor x = tensor(3.0, {.requires_grad = true});
  for (int pass = 1; pass <= 2; ++pass) {
    Tensor loss = x * 2 + x.pow(2);
    loss.backward();
    say("after pass ", pass, ", x.grad = ", x.grad());
  }
  x.set_grad({});
  say("cleared, x.grad = ", x.grad());
}

void descend(bool clears) {
  say(clears ? "with zero_grad:" : "without zero_grad:");
  Tensor w = tensor(4.0, {.requires_grad = true});
  optim::SGD optimizer({w}, {.lr = 0.25});
  inspect::Checker checker({.names = {{"w", w}}, .on_finding = say_finding});
  for (int step = 0; step < 4; ++step) {
    if (clears) optimizer.zero_grad();
    w.pow(2).backward();
    optimizer.step();
    say("  w.grad = ", w.grad(), ", so w = ", w);
  }
}

Tensor mean_loss(const Tensor& w, const Tensor& samples) { return (w - samples).pow(2).mean(); }

// Your answer begins here.
/// Leaves in w.grad the gradient of mean_loss over all the pieces, with one backward for each piece.
void accumulate(const Tensor& w, const std::vector<Tensor>& pieces) {
  for (const Tensor& piece : pieces) mean_loss(w, piece).backward();
}
// Your answer ends here.

Hint check_exercise() {
  const Tensor samples = tensor({1.0, 2.0, 4.0, 8.0, 16.0, 32.0});
  const Tensor w = tensor(0.5, {.requires_grad = true});
  const Tensor expected = autograd::grad(mean_loss(w, samples), w);
  const std::pair<int, const char*> cases[] = {
      {3, "Each piece's mean has its own N, and the whole batch has another."},
      {2, "The weight of a piece depends on how many there are."},
      {4, "A larger piece must count for more."}};
  for (const auto& [size, advice] : cases) {
    const std::vector<Tensor> pieces = split(samples, size);
    w.set_grad({});
    accumulate(w, pieces);
    if (!matches(w.grad(), expected)) {
      return join("The whole batch of 6 gives ", expected, ", and your ", pieces.size(), " pieces of up to ",
                  size, " give ", w.grad(), ". ", advice);
    }
    accumulate(w, pieces);
    if (!matches(w.grad(), expected)) {
      return join("A second call leaves ", w.grad(), " and not ", expected,
                  ". Clear the old gradient first.");
    }
  }
  return {};
}

}  // namespace

int main() {
  add_up_paths_and_passes();
  say();
  descend(true);
  descend(false);
  say();
  grade(check_exercise);
}
