// The order of an observer's events.

#include <optional>

#include "reel/autograd/tape_access.hpp"
#include "support/tensors.hpp"

using namespace reel;

namespace {

struct Diary : Observer {
  void op_end(const OpEvent& event) override {
    if (!event.in_backward) text += std::string(event.op.name) + std::string(event.reduced_dims, '*') + ' ';
  }
  void pass_begin(const PassEvent& event) override {
    text += event.is_resumed ? "<resumed " : (event.fills_leaves ? "<backward " : "<grad ");
    if (std::exchange(throws_at_begin, false)) throw Error("at the begin");
  }
  void pass_end(const PassEvent&) override {
    text += "> ";
    if (throws_at_end) throw Error("at the end");
  }
  void backward_begin(const BackwardEvent& event) override { text += event.node.name() + ' '; }
  void gradient_delivered(const DeliveryEvent& event) override {
    text += event.waiting.defined() ? "+ " : ". ";
  }

  std::string text;
  bool throws_at_begin = false;
  bool throws_at_end = false;
};

}  // namespace

TEST_CASE("an observer hears of ops, passes, nodes and deliveries in order") {
  const Tensor x = ones({2, 2}, {.requires_grad = true});
  const Tensor seed = ones({2});
  Diary diary;
  const ObserverScope scope(diary);
  (x * x).sum(1).backward(seed);
  CHECK_EQ(diary.text, "mul sum** <backward . SumBackward . MulBackward . + AccumulateGrad > ");
}

TEST_CASE("passes nest, also when they are run in pieces") {
  const Tensor x = tensor(1.0, {.requires_grad = true});
  const Tensor outer = -x;
  const Tensor inner = -x;
  outer.register_hook([&](const Tensor&) { autograd::grad({inner}, {x}); });
  Diary diary;
  const ObserverScope scope(diary);
  detail::BackwardPass pass(outer, {}, {}, {});
  CHECK_EQ(std::exchange(diary.text, {}), "<backward . > ");
  pass.step();
  CHECK_EQ(diary.text, "<resumed <grad . NegBackward . > NegBackward . > ");
}

TEST_CASE("each observer that heard a pass begin hears it end, whoever throws") {
  const Tensor x = tensor(1.0, {.requires_grad = true});
  Diary outer;
  Diary thrower;
  Diary inner;
  const ObserverScope scopes[] = {ObserverScope(outer), ObserverScope(thrower), ObserverScope(inner)};
  thrower.throws_at_begin = thrower.throws_at_end = true;
  CHECK_REFUSED(x.backward(), "at the begin");
  CHECK_EQ(inner.text, "<backward > ");
  CHECK_EQ(thrower.text, "<backward > ");
  CHECK_EQ(outer.text, "");
  x.backward();
  CHECK_EQ(outer.text, "<backward . AccumulateGrad > ");
}

TEST_CASE("observers' scopes may end in any order") {
  const Tensor x = ones({2});
  Diary first;
  Diary second;
  std::optional<ObserverScope> older(first);
  std::optional<ObserverScope> newer(second);
  older.reset();
  x.exp();
  newer.reset();
  x.log();
  CHECK_EQ(first.text, "");
  CHECK_EQ(second.text, "exp ");
}
