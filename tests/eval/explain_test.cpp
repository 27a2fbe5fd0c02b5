#include "reel/eval/explain.hpp"

#include <sstream>

#include "support/errors.hpp"

using namespace reel;

namespace {

const std::string leaf = "x = torch.tensor([1., 2.], requires_grad=True)\n";

std::string explained(const std::string& program) {
  std::ostringstream printed;
  return eval::explain_program(program, {&printed}).text();
}

/// The explanation has each part, in this order. Runs of spaces count as one.
void check_says(const std::string& program, std::initializer_list<const char*> parts) {
  std::string text;
  for (const char c : explained(program)) {
    if (c != ' ' || !text.ends_with(' ')) text += c;
  }
  std::size_t at = 0;
  for (const std::string part : parts) {
    at = text.find(part, at);
    REQUIRE_MESSAGE(at != std::string::npos, "no '", part, "' in its place in:\n", text);
  }
  CHECK_MESSAGE(text.find(".cpp") == std::string::npos, text);
}

}  // namespace

TEST_CASE("explain gives each node's line, rule, values and gradients, in the engine's order") {
  check_says("x = torch.tensor([1., 2., 3., 4.], requires_grad=True)\ny = x ** 2\nloss = y.mean()",
             {"y = pow(x, p=2) = [1, 4, 9, 16]", "Backward from loss", "1. line 3: loss = y.mean()",
              "Mean: each of the 4 inputs gets 1/4", "incoming g 1", "to y [0.25, 0.25, 0.25, 0.25]",
              "2. line 2: y = x ** 2", "for y = pow(x, p)", "saved x [1, 2, 3, 4]", "to x [0.5, 1, 1.5, 2]",
              "leaf x", ".grad before None", ".grad after [0.5, 1, 1.5, 2]", "gradient of x", "they agree"});
}

TEST_CASE("a worked rule has the numbers that the program gave") {
  const std::string x = "x = torch.tensor(-2., requires_grad=True)\n";
  check_says(x + "torch.sub(torch.tensor(1.), x, alpha=3)",
             {"sub(c1, x, alpha=3)", "x gets -3 * g = -3 * 1 = -3"});
  check_says(x + "1 - x", {"x gets -g = -1", "with alpha = 1"});
  check_says(x + "x.expand(2, 3).mean(1)[-1]", {"mean(t1, dim=1)", "select(t2, dim=0, index=1)"});
  check_says(x + "x.abs()", {"x gets g * sign(x) = 1 * sign(-2) = -1"});
  check_says(x + "3 / x", {"x gets -g * 3 / x^2 = -1 * 3 / (-2)^2 = -0.75"});
}

TEST_CASE("explain shows broadcasting summed away, and paths adding up") {
  check_says(leaf + "(torch.ones(3, 2) * x + x).sum()",
             {"x was broadcast from [2] to [3, 2], so this is summed over dimension 0",
              "which came by another path", "2 paths add up in x", ".grad after [6, 6]"});
  CHECK_EQ(explained(leaf + "(x @ torch.ones(2, 3)).sum()").find("broadcast"), std::string::npos);
}

TEST_CASE("explain shows the program's own passes, with grad before and after") {
  check_says(leaf + "(2 * x).sum().backward()\n(3 * x).sum().backward()\nx.grad",
             {"(pass 1 of 2), called on line 2", ".grad before None", ".grad after [2, 2]",
              "(pass 2 of 2), called on line 3", ".grad before [2, 2]", ".grad after [5, 5]",
              "gradient of x [3, 3]", "they agree"});
}

TEST_CASE("explain names a module's parameters, and checks them after an optimizer's step") {
  check_says(
      "net = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1))\nopt = optim.SGD(net.parameters(), "
      "lr=0.1)\n"
      "x = torch.randn(4, 2)\nnet(x).pow(2).mean().backward()\nopt.step(); opt.zero_grad()\n"
      "loss = nn.MSELoss()(net(x), torch.ones(4, 1))",
      {"linear(x, net.0.weight, net.0.bias)", "Tanh: ", "(pass 2 of 2)",
       "MseLoss: ", "gradient of net.0.weight", "they agree", "gradient of net.2.bias", "they agree"});
}

TEST_CASE("a variable keeps its name through assignments and writes") {
  check_says(leaf + "h = x * 2\nh = h + 1\nh.mul_(3)\nh[0] = 5\nh.sum()",
             {"h = mul(x, 2)", "h#2 = add(h, 1)", "h#3 = mul(h#2, 3) = [9, 15]", "h#4 = write_back(h#3, ",
              " = [5, 15]", "sum(h#4)", "gradient of x [0, 6]", "they agree"});
  check_says(leaf + "out = torch.zeros(2, 2)\nout[1] = x\nout.sum()",
             {"out#2 = write_back(out, ", "sum(out#2)"});
  check_says(leaf + "g = x * 2\n(g * x).sum()", {"g gets (incoming g) * x"});
}

TEST_CASE("the differences blame no right gradient") {
  const std::string zero = "x = torch.zeros(1, requires_grad=True)\n";
  check_says(zero + "x ** 3", {"they agree"});
  for (const char* steep : {"1 / (x + 1e-3)", "(x * 1000 + 1).sin()", "(x + 1e-4).abs()"})
    check_says(zero + steep, {"they agree"});
  check_says(zero + "x.sign() + x", {"a kink or a jump"});
  check_says(zero + "((torch.tensor([1., -2.]) * x).relu() * torch.tensor([1., -1.])).sum()",
             {"a kink or a jump"});
  const std::string cnn = explained(
      "m = nn.Sequential(nn.Conv2d(1, 4, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(676, 10))\n"
      "F.cross_entropy(m(torch.rand(8, 1, 28, 28)), torch.randint(10, (8,)))");
  CHECK_EQ(cnn.find("DIFFER"), std::string::npos);
  CHECK_NE(cnn.find("they agree"), std::string::npos);
}

TEST_CASE("explain summarises a large tensor, and checks a sample of it") {
  const std::string program =
      "w = torch.ones(100, 100, requires_grad=True, dtype=torch.float64)\n(w * 3).sum()";
  check_says(program, {"gradient of w shape [100, 100], all 3", "a sample [3, 3, 3, 3, 3, 3]", "they agree"});
  CHECK_LT(explained(program).size(), 2000);
}

TEST_CASE("a program prints once, however often it runs for the differences") {
  std::ostringstream printed;
  eval::explain_program(leaf + "print('hello')\nx.sum()", {&printed});
  CHECK_EQ(printed.str(), "hello\n");
}

TEST_CASE("explain says why a program has nothing to explain, in the program's terms") {
  CHECK_REFUSED(explained(leaf + "x * 2"), "no scalar", ".sum()");
  CHECK_REFUSED(explained("torch.ones(2).sum()"), "needs no gradient", "requires_grad=True");
  CHECK_REFUSED(explained(leaf + "x.sum().item()"), "of type float", "end the program with a loss");
  CHECK_REFUSED(explained(""), "None");
  CHECK_REFUSED(explained(leaf + "y = x.exp()\ny += 1\ny.sum()"), "that exp (line 2) saved");
  CHECK_REFUSED(explained(leaf + "y = x.exp()\ny += 1\ny.sum().backward()"), "line 4: ", "that exp saved");
  check_says(leaf + "y = x.exp()\ny.sum().backward()\ny.mean()",
             {"There is no pass from the last value: backward: exp (line 2) has been through backward"});
}
