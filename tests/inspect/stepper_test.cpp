#include "reel/inspect/stepper.hpp"

#include "reel/nn/nn.hpp"
#include "support/tensors.hpp"

using namespace reel;
using inspect::Step;
using inspect::Stepper;

TEST_CASE("the stepper runs one node at a time, and tells what each did") {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  const Tensor w = tensor(3.0, {.requires_grad = true});
  Stepper stepper((x * w + x).mean());

  CHECK_EQ(stepper.next().name(), "MeanBackward");
  const Step mean = stepper.step();
  CHECK_EQUAL(mean.incoming.at(0), tensor(1.0));
  CHECK_EQUAL(mean.sent.at(0).gradient, tensor({0.5, 0.5}));
  CHECK(to_string(mean).find("Mean: each of the 2 inputs gets 1/2") != std::string::npos);

  CHECK_EQ(stepper.step().node.name(), "AddBackward");
  const Step product = stepper.step();
  REQUIRE_EQ(product.saved.size(), 2);
  REQUIRE_EQ(product.sent.size(), 2);
  CHECK_EQUAL(product.sent[0].gradient, tensor({1.5, 1.5}));
  CHECK_EQUAL(product.sent[0].waiting, tensor({0.5, 0.5}));
  CHECK_EQUAL(product.sent[1].local, tensor({0.5, 1.0}));
  CHECK_EQUAL(product.sent[1].gradient, tensor(1.5));
  CHECK_FALSE(product.sent[1].waiting.defined());
  CHECK_FALSE(x.grad().defined());

  const Step leaf = stepper.step();
  CHECK_FALSE(leaf.grad_before.defined());
  CHECK_EQUAL(leaf.grad_after, tensor(1.5));
  CHECK_FALSE(stepper.done());
  stepper.finish();
  CHECK(stepper.done());
  CHECK_EQUAL(x.grad(), tensor({2.0, 2.0}));
  CHECK_EQUAL(mean.sent[0].gradient, tensor({0.5, 0.5}));  // the engine has not reused it
  CHECK_REFUSED(stepper.step(), "every node has run");
}

TEST_CASE("between steps, the program's ops are recorded as usual") {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  const Tensor other = tensor(2.0, {.requires_grad = true});
  for (Stepper stepper(x.exp().sum()); !stepper.done(); stepper.step()) (other * other).backward();
  CHECK_EQUAL(other.grad(), tensor(12.0));
  CHECK_EQUAL(x.grad(), x.exp());
}

TEST_CASE("the stepper takes what backward takes, and refuses what it refuses") {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  const Tensor y = x * x;
  CHECK_REFUSED(Stepper(y), "[2]", "sum or mean");
  CHECK_REFUSED(Stepper(y.detach().sum()), "does not require grad");
  Stepper(y, tensor({1.0, 10.0}), {.retain_graph = true}).finish();
  Stepper(y, tensor({1.0, 0.0})).finish();
  CHECK_EQUAL(x.grad(), tensor({4.0, 40.0}));

  Stepper again(y, ones({2}));
  CHECK_REFUSED(again.step(), "has been through backward already");
  CHECK(again.done());
}

TEST_CASE("a stepper that is dropped leaves the other nodes unrun") {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  Stepper((x * x).sum()).step();
  CHECK_FALSE(x.grad().defined());
}

TEST_CASE("given a function, the stepper has a node for each layer, and the bits of an unfused backward") {
  const auto make = [] {
    manual_seed(0);
    return nn::Sequential{nn::Conv2d(1, 4, 3), nn::BatchNorm2d(4), nn::ReLU(), nn::MaxPool2d(2),
                          nn::Flatten(),       nn::Linear(16, 3),  nn::Tanh()};
  };
  nn::Sequential stepped = make();
  nn::Sequential plain = make();
  const Tensor x = randn({2, 1, 6, 6});
  std::string names;
  for (Stepper stepper([&] { return stepped(x).sum(); }); !stepper.done();)
    names += stepper.step().node.name() + ' ';
  for (const char* name :
       {"TanhBackward", "LinearBackward", "ReluBackward", "MaxPool2dBackward", "BatchNormBackward"})
    CHECK_MESSAGE(names.find(name) != std::string::npos, names);

  Tensor h = x;
  for (int i = 0; i < 7; ++i) h = plain[i](h);
  h.sum().backward();
  for (std::size_t i = 0; i < plain.parameters().size(); ++i)
    CHECK_EQUAL(stepped.parameters()[i].grad(), plain.parameters()[i].grad());
}
