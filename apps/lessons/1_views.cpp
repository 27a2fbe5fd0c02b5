// Lesson 1: tensors, strides and views. See docs/course/1-views.md.

#include "lesson.hpp"

using namespace reel;
using namespace lesson;

namespace {

void describe(const char* name, const Tensor& view) {
  say(name, " = ", view, ": shape ", view.shape(), ", strides ", view.strides(), ", offset ",
      view.storage_offset());
}

void look_through_views() {
  Tensor x = tensor({{0.0, 1.0, 2.0}, {3.0, 4.0, 5.0}});
  describe("x", x);
  describe("transpose", x.t());
  describe("row 1", x[1]);
  describe("column 1", x[{Slice(), 1}]);
}

void write_through_a_view() {
  Tensor x = tensor({{0.0, 1.0, 2.0}, {3.0, 4.0, 5.0}});
  Tensor view = x.t();
  Tensor copy = x.clone();
  view[{2, 0}] = 99;
  say("x    = ", x);
  say("copy = ", copy);
}

void go_back_through_a_view() {
  Tensor x = tensor({{0.0, 1.0, 2.0}, {3.0, 4.0, 5.0}}, {.requires_grad = true});
  Tensor column = x[{Slice(), 1}];
  Tensor loss = (column * 10).sum();
  loss.backward();
  say("x.grad = ", x.grad());
}

// Your answer begins here.
/// Where in its storage the element (row, column) of a view lies.
std::int64_t position(const Tensor& view, std::int64_t row, std::int64_t column) {
  return row * view.size(1) + column;
}
// Your answer ends here.

Hint check_exercise() {
  // Each element of this storage holds its own position.
  const Tensor x = arange(20).view({4, 5});
  for (const Tensor& view :
       {x, x.t(), x.slice(1, 0, 5, 2), x.slice(0, 1, 3).slice(1, 2, 5), x[2].expand({3, 5})}) {
    for (int row = 0; row < view.size(0); ++row) {
      for (int column = 0; column < view.size(1); ++column) {
        const auto expected = view[{row, column}].item<std::int64_t>();
        const std::int64_t answer = position(view, row, column);
        if (answer == expected) continue;
        return join("With shape ", view.shape(), ", strides ", view.strides(), " and offset ",
                    view.storage_offset(), ", element (", row, ", ", column, ") lies at ", expected,
                    ", and you say ", answer, ". Start at the offset, and take one stride for each step.");
      }
    }
  }
  return {};
}

}  // namespace

int main() {
  look_through_views();
  say();
  write_through_a_view();
  say();
  go_back_through_a_view();
  say();
  grade(check_exercise);
}
