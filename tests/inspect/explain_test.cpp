// `explain` on C++ functions. tests/eval has the wording, on programs.

#include "reel/amp/amp.hpp"
#include "reel/inspect/inspect.hpp"
#include "reel/nn/nn.hpp"
#include "reel/optim/optim.hpp"
#include "support/tensors.hpp"

using namespace reel;
using inspect::explain;
using Verdict = inspect::LeafCheck::Verdict;

namespace {

bool has(const std::string& text, const std::string& part) { return text.find(part) != std::string::npos; }

Verdict verdict_at(double value, Tensor (*function)(const Tensor&)) {
  const Tensor x = tensor(value, {.requires_grad = true});
  return explain([&] { return function(x); }, {{"x", x}}).leaves().at(0).verdict;
}

struct WrongSquare : autograd::Function<WrongSquare> {
  static Tensor forward(autograd::Context& context, const Tensor& x) {
    context.save_for_backward({x});
    return x * x;
  }
  static Tensor backward(autograd::Context& context, const Tensor& g) { return g * 2.1 * context.saved(0); }
};

}  // namespace

TEST_CASE("explain names the leaves and labels, cites the line, and fills grad once") {
  const Tensor x = tensor({1.0, 2.0}, {.requires_grad = true});
  const Tensor unused = ones({1}, {.requires_grad = true});
  const int line = __LINE__ + 1;
  const auto loss = [&] { return inspect::label("square", x * x).mean(); };
  const inspect::Explanation explanation = explain(loss, {{"x", x}, {"unused", unused}});
  const std::string text = explanation.text();
  CHECK_MESSAGE(has(text, "explain_test.cpp:" + std::to_string(line)), text);
  CHECK(has(text, "square = mul(x, x) = [1, 4]"));
  CHECK(has(text, "2 paths add up in x"));
  CHECK_EQUAL(x.grad(), tensor({1.0, 2.0}));

  REQUIRE_EQ(explanation.leaves().size(), 2);
  const inspect::LeafCheck& check = explanation.leaves()[0];
  CHECK_EQ(check.name, "x");
  CHECK(check.verdict == Verdict::agree);
  CHECK_CLOSE(tensor(check.differences), tensor({1.0, 2.0}), 1e-4);
  CHECK_FALSE(explanation.leaves()[1].gradient.defined());
}

TEST_CASE("the differences tell a right gradient from a kink and from a wrong one") {
  CHECK(verdict_at(3, [](const Tensor& x) { return x.exp(); }) == Verdict::agree);
  CHECK(verdict_at(0.001, [](const Tensor& x) { return x.log(); }) == Verdict::agree);
  CHECK(verdict_at(0, [](const Tensor& x) { return x.relu(); }) == Verdict::kink);
  CHECK(verdict_at(3, [](const Tensor& x) { return x * x.detach(); }) == Verdict::differ);
  CHECK(verdict_at(3, [](const Tensor& x) { return WrongSquare::apply(x); }) == Verdict::differ);
  CHECK(verdict_at(3, [](const Tensor& x) { return x + x.detach() / 100; }) == Verdict::differ);
  CHECK(verdict_at(3, [](const Tensor& x) { return x * x.item<double>(); }) == Verdict::differ);
  CHECK(verdict_at(0, [](const Tensor& x) { return x.abs(); }) ==
        Verdict::agree);  // 0 is the mean of its slopes
  CHECK(verdict_at(3, [](const Tensor& x) { return x + 1e9; }) == Verdict::unclear);
  CHECK(verdict_at(-1, [](const Tensor& x) { return x.log(); }) == Verdict::unchecked);
}

TEST_CASE("running again for the differences leaves no trace" * test::cpu_only()) {
  const auto run = [](bool is_explained) {
    manual_seed(0);
    nn::Sequential model{nn::Linear(3, 4), nn::BatchNorm1d(4), nn::Dropout(0.5), nn::Linear(4, 1)};
    const Tensor x = randn({6, 3});
    model(x).sum().backward();
    const auto loss = [&] { return model(x).pow(2).mean(); };
    if (is_explained) {
      const inspect::Explanation explanation = explain(loss, model.named_parameters());
      CHECK(explanation.leaves().back().verdict == Verdict::agree);
    } else {
      Observer forbids_fusion;
      const ObserverScope scope(forbids_fusion);
      loss().backward();
    }
    std::vector<Tensor> state{randn({3})};
    for (const auto& entry : model.state_dict()) state.push_back(entry.second);
    for (const Tensor& parameter : model.parameters()) state.push_back(parameter.grad());
    return state;
  };
  const std::vector<Tensor> explained = run(true);
  const std::vector<Tensor> plain = run(false);
  for (std::size_t i = 0; i < plain.size(); ++i) CHECK_CLOSE(explained[i], plain[i], 1e-6);
}

TEST_CASE("a function that steps an optimizer steps it once") {
  const Tensor w = tensor(1.0, {.requires_grad = true});
  optim::SGD optimizer({w}, {.lr = 0.25});
  const auto train = [&] {
    const Tensor loss = w * w;
    loss.backward();
    optimizer.step();
    return loss;
  };
  const inspect::Explanation explanation = explain(train, {{"w", w}});
  CHECK_EQUAL(w, tensor(0.5));
  CHECK_EQUAL(w.grad(), tensor(2.0));
  CHECK(explanation.leaves().at(0).verdict == Verdict::unchecked);
}

TEST_CASE("under autocast the explanation shows the 16-bit values") {
  const Tensor w = ones({2, 2}, {.requires_grad = true});
  const auto loss = [&] {
    const amp::Autocast half(float16);
    return matmul(ones({1, 2}), w).sum();
  };
  const inspect::Explanation explanation = explain(loss, {{"w", w}});
  CHECK(has(explanation.text(), "converted from float16 to float32"));
  CHECK(explanation.leaves().at(0).verdict == Verdict::agree);
}

TEST_CASE("a result that backward cannot start from is explained, with the remedy") {
  const Tensor x = ones({2, 3}, {.requires_grad = true});
  CHECK_REFUSED(explain([&] { return x * 2; }), "[2, 3]", "no scalar", ".sum()");
  CHECK_REFUSED(explain([&] { return x.detach().sum(); }), "needs no gradient", ".requires_grad = true");
  CHECK_REFUSED(explain([&] { return x.argmax(); }), "int64");
  CHECK_REFUSED(explain([] { return Tensor(); }), "not a tensor");
  CHECK_REFUSED(explain([&] { return x.sum(); }, {}, {.max_nodes = 0}), "max_nodes");
}

TEST_CASE("a long graph and many passes are cut, and say so" * test::cpu_only()) {
  const Tensor x = tensor(1.0, {.requires_grad = true});
  const auto chain = [&] {
    Tensor y = x;
    for (int i = 0; i < 5000; ++i) y = y + x;
    return y;
  };
  const inspect::Explanation cut = explain(chain, {{"x", x}});
  for (const std::string& form : {cut.text(), cut.html(), cut.dot()})
    CHECK(has(form, "The graph is cut at 400 ops. Backward also ran 4600 earlier ops"));
  CHECK_EQUAL(cut.leaves().at(0).gradient, tensor(5001.0));

  const auto passes = [&] {
    for (int i = 0; i < 30; ++i) (x * i).backward();
    return Tensor(x);
  };
  const std::string text = explain(passes, {}, {.max_passes = 3}).text();
  CHECK(has(text, "Of 30 passes, 3 are shown"));
  CHECK(has(text, "(pass 30 of 30)"));
}

TEST_CASE("a name stays text in the page and the graph") {
  const Tensor x = tensor(1.0, {.requires_grad = true});
  const inspect::Explanation explanation =
      explain([&] { return x * 2; }, {{std::string("</script><i>&lt;\"\\N\n\xFF"), x}},
              {.finite_differences = false});
  CHECK(has(explanation.html(), R"(\u003c/script\u003e\u003ci\u003e\u0026lt;\"\\N )"));
  CHECK_FALSE(has(explanation.html(), "<i>"));
  CHECK(has(explanation.dot(), "[label=\"</script><i>&amp;lt;\\\"\\\\N \xEF\xBF\xBD\\n1"));
}
