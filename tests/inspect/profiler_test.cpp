// Counts and structure only: no test here depends on how long anything takes.

#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>
#include <thread>

#include "reel/amp/amp.hpp"
#include "reel/inspect/inspect.hpp"
#include "reel/nn/nn.hpp"
#include "reel/optim/optim.hpp"
#include "support/tensors.hpp"

namespace reel::inspect {
namespace {

/// With no calls if there is none.
OpTotal total_of(const Profile& profile, const std::string& name, Phase phase = Phase::forward) {
  for (const OpTotal& op : profile.ops()) {
    if (op.name == name && op.phase == phase) return op;
  }
  return {};
}

Tensor leaf(const Shape& shape) { return randn(shape, {.requires_grad = true}); }

/// Those of the op itself and of its gradient.
template <class Body>
std::pair<double, double> flops_of(const Body& body) {
  Profile profile;
  {
    const Profiler profiling(profile);
    body().sum().backward();
  }
  std::pair<double, double> flops;
  for (const OpTotal& op : profile.ops())
    (op.phase == Phase::forward ? flops.first : flops.second) += op.flops;
  return flops;
}

nlohmann::json trace_of(const Profile& profile) {
  std::ostringstream text;
  profile.write_chrome_trace(text);
  return nlohmann::json::parse(text.str());
}

}  // namespace

TEST_CASE("a profile has a row for each op and phase, and fused layers stay fused") {
  nn::Sequential model{nn::Linear(4, 8), nn::ReLU(), nn::Linear(8, 3)};
  optim::AdamW optimizer(model.parameters());
  const Tensor x = randn({5, 4});
  const Tensor labels = randint(3, {5});
  Profile profile;
  for (int step = 0; step < 3; ++step) {
    const Profiler profiling(profile);
    optimizer.zero_grad();
    cross_entropy(model(x), labels).backward();
    optim::clip_grad_norm_(model.parameters(), 1);
    optimizer.step();
  }
  model(x);  // unwatched

  for (const Phase phase : {Phase::forward, Phase::backward}) {
    for (const char* name : {"linear_relu", "linear", "cross_entropy"})
      CHECK_EQ(total_of(profile, name, phase).calls, 3);
    // The products and sums inside a gradient belong to its op.
    for (const char* name : {"relu", "matmul", "sum"}) CHECK_EQ(total_of(profile, name, phase).calls, 0);
  }
  CHECK_EQ(total_of(profile, "accumulate_grad", Phase::backward).calls, 3 * 4);
  for (const char* name : {"zero_grad", "clip_grad_norm_", "AdamW"})
    CHECK_EQ(total_of(profile, name, Phase::optimizer).calls, 3);
  // A step reads a gradient, and reads and writes the weight and two moments; its counters add a little.
  const std::int64_t weight_bytes = std::int64_t{4} * (5 * 8 + 9 * 3);
  CHECK_EQ(total_of(profile, "AdamW", Phase::optimizer).bytes / (3 * weight_bytes), 7);
  CHECK_EQ(total_of(profile, "clip_grad_norm_", Phase::optimizer).bytes, 3 * (3 * weight_bytes));

  const std::vector<OpTotal> ops = profile.ops();
  CHECK(std::ranges::is_sorted(ops, std::greater(), &OpTotal::seconds));
  double inside_ops = 0;
  for (const OpTotal& op : ops) inside_ops += op.seconds;
  CHECK_LE(inside_ops, profile.seconds());

  const std::string table = to_string(profile);
  for (const char* part : {"GFLOP/s", "\nlinear_relu      backward          3 ", "\nbetween ops", "100.0%",
                           "peak memory on cpu"})
    CHECK_MESSAGE(table.find(part) != std::string::npos, table);
}

TEST_CASE("a profile counts the products that are computed") {
  using Flops = std::pair<double, double>;
  CHECK(flops_of([] { return linear(leaf({5, 4}), leaf({3, 4})); }) == Flops(120, 240));
  CHECK(flops_of([] { return linear(randn({5, 4}), leaf({3, 4})); }) == Flops(120, 120));
  CHECK(flops_of([] { return matmul(leaf({2, 5, 4}), leaf({2, 4, 3})); }) == Flops(240, 480));
  CHECK(flops_of([] { return leaf({7}).exp(); }) == Flops(0, 0));

  const double convolving = 2.0 * (2 * 6 * 3 * 3) * (2 * 3 * 3);
  CHECK(flops_of([] { return conv2d(leaf({2, 4, 5, 5}), leaf({6, 2, 3, 3}), {}, {.groups = 2}); }) ==
        Flops(convolving, 2 * convolving));

  const auto attend = [](bool causal) {
    return scaled_dot_product_attention(leaf({2, 3, 5, 8}), leaf({2, 3, 4, 8}), leaf({2, 3, 4, 2}),
                                        {.is_causal = causal});
  };
  const double each_pair = 2.0 * 6 * (8 + 2);
  CHECK(flops_of([&] { return attend(false); }) == Flops(20 * each_pair, 40 * each_pair));
  CHECK(flops_of([&] { return attend(true); }) == Flops(14 * each_pair, 28 * each_pair));

  nn::Sequential lstm{nn::LSTM(3, 4)};
  const double recurring = 2.0 * 5 * 2 * 16 * (3 + 4);
  CHECK(flops_of([&] { return lstm(leaf({5, 2, 3})); }) == Flops(recurring, 2 * recurring));
}

TEST_CASE("a profile counts the bytes that move: none for a view, and a repeated row once") {
  const Tensor x = ones({10, 6});
  const Tensor row = ones({6});
  const Tensor weight = leaf({10, 6});
  Profile profile;
  {
    const Profiler profiling(profile);
    (void)(x + row.expand({10, 6}));
    x.sin_();
    (void)x.index_select(0, tensor({1, 4}));
    weight.exp().backward(x);
  }
  CHECK_EQ(total_of(profile, "expand").calls, 1);
  CHECK_EQ(total_of(profile, "expand").bytes, 0);
  CHECK_EQ(total_of(profile, "add").bytes, 4 * (60 + 6 + 60));
  CHECK_EQ(total_of(profile, "index_select").bytes, 4 * 2 * 12);
  CHECK_EQ(total_of(profile, "sin").bytes, 4 * 2 * 60);
  CHECK_EQ(total_of(profile, "exp", Phase::backward).bytes, 4 * 3 * 60);
}

TEST_CASE("the peak is that of the scopes, on the tensors' device") {
  const Device device = test::usual_device();
  (void)zeros({1'000'000});
  const Tensor seed = ones({1});
  const std::int64_t before = allocator(device).stats().live_bytes;
  Profile profile;
  for (const int count : {100'000, 1'000}) {
    const Profiler profiling(profile);
    (void)seed.expand({count}).exp();
  }
  (void)zeros({1'000'000});
  CHECK_GE(profile.peak_bytes(device) - before, 400'000);
  CHECK_LT(profile.peak_bytes(device) - before, 800'000);
  CHECK_EQ(profile.peak_bytes(Device::cuda(9)), 0);
}

TEST_CASE("an op that touches part of a tensor, or does not read it, counts no more") {
  const Tensor x = ones({100, 6});
  const Tensor rows = ones({2, 6});
  const Tensor places = tensor({1, 4});
  const Tensor other = ones({100, 6});
  Profile profile;
  {
    const Profiler profiling(profile);
    x.index_add_(0, places, rows);
    x.index_copy_(0, places, rows);
    (void)empty_like(x);
    (void)zeros_like(x);
    x.normal_();
    x.copy_(other);
    (void)x.exp();
  }
  CHECK_EQ(total_of(profile, "index_add").bytes, 4 * 3 * 12);
  CHECK_EQ(total_of(profile, "index_copy").bytes, 4 * 2 * 12);
  CHECK_EQ(total_of(profile, "empty_like").calls, 1);
  CHECK_EQ(total_of(profile, "empty_like").bytes, 0);
  CHECK_EQ(total_of(profile, "zeros_like").bytes, 4 * 600);
  CHECK_EQ(total_of(profile, "normal_").bytes, 4 * 600);
  CHECK_EQ(total_of(profile, "copy_").bytes, 4 * 2 * 600);
  CHECK_EQ(total_of(profile, "exp").bytes, 4 * 2 * 600);
}

TEST_CASE("a profiler inside another leaves it its peak") {
  const Device device = test::usual_device();
  const Tensor seed = ones({1});
  Profile outer;
  Profile inner;
  {
    const Profiler all(outer);
    (void)seed.expand({1'000'000}).exp();
    const Profiler part(inner);
    (void)seed.expand({10}).exp();
  }
  CHECK_GE(outer.peak_bytes(device) - inner.peak_bytes(device), 3'900'000);
  CHECK_EQ(total_of(outer, "exp").calls, 2);
  CHECK_EQ(total_of(inner, "exp").calls, 1);
}

TEST_CASE("a profile moves, and has a qualified to_string") {
  std::vector<Profile> profiles(1);
  {
    const Profiler profiling(profiles[0]);
    (void)ones({3}).exp();
  }
  profiles.resize(9);
  CHECK_NE(inspect::to_string(profiles[0]).find("exp "), std::string::npos);
  CHECK(profiles[8].ops().empty());
}

TEST_CASE("profiling changes no result, and copies no gradient") {
  const auto train = [](Profile* profile) {
    manual_seed(3);
    nn::Sequential model{nn::Linear(4, 8), nn::Tanh(), nn::Dropout(0.5), nn::Linear(8, 3)};
    optim::SGD optimizer(model.parameters(), {.lr = 0.1, .momentum = 0.9});
    amp::GradScaler scaler({.init_scale = 4});
    std::optional<Profiler> profiling;
    if (profile) profiling.emplace(*profile);
    for (int step = 0; step < 3; ++step) {
      optimizer.zero_grad();
      const amp::Autocast half(float16);
      scaler.scale(model(randn({5, 4})).pow(2).mean()).backward();
      scaler.step(optimizer);
      scaler.update();
    }
    return model.parameters()[0].detach();
  };
  Profile profile;
  CHECK_EQUAL(train(&profile), train(nullptr));
  CHECK_EQ(total_of(profile, "unscale", Phase::optimizer).calls, 3);

  const Tensor weight = leaf({100});
  const Tensor loss = weight.sin().sum();
  const void* arriving = nullptr;
  weight.register_hook([&](const Tensor& g) { arriving = g.array().data(); });
  const Profiler profiling(profile);
  loss.backward();
  CHECK_EQ(weight.grad().array().data(), arriving);
}

TEST_CASE("a profile goes on after an error in an op and in backward") {
  const Tensor x = leaf({3});
  Profile profile;
  const Profiler profiling(profile);
  CHECK_REFUSED(matmul(x, ones({4, 2})), "matmul");
  const Tensor y = x.exp().sum();
  y.backward();
  CHECK_REFUSED(y.backward(), "retain_graph");
  (void)x.cos();
  CHECK_EQ(total_of(profile, "matmul").calls, 1);
  CHECK_EQ(total_of(profile, "exp", Phase::backward).calls, 2);
  CHECK_EQ(total_of(profile, "cos").calls, 1);
}

TEST_CASE("a profile takes one profiler at a time, and sees one thread") {
  Profile profile;
  Profile inner;
  const Profiler profiling(profile);
  CHECK_REFUSED(Profiler{profile}, "another Profiler");
  std::thread([] { (void)ones({2}).sin(); }).join();
  {
    const Profiler nested(inner);
    (void)ones({2}).cos();
  }
  (void)ones({2}).cos();
  CHECK_EQ(total_of(profile, "sin").calls, 0);
  CHECK_EQ(total_of(profile, "cos").calls, 2);
  CHECK_EQ(total_of(inner, "cos").calls, 1);
  CHECK_REFUSED(Profile({.max_trace_events = -1}), "max_trace_events is -1");
}

TEST_CASE("the trace is JSON whatever the names, with ops inside their modules and gradients") {
  struct Outer : nn::Module {
    nn::Linear& layer = add("a \"quoted\\ \xff name", nn::Linear(4, 2));
    Tensor forward(const Tensor& x) override { return layer(x); }
  } model;
  Profile profile;
  {
    const Profiler profiling(profile);
    model(leaf({3, 4})).sum().backward();
  }
  const nlohmann::json trace = trace_of(profile);
  const auto span_of = [&](const std::string& name, const std::string& category) {
    for (const auto& event : trace["traceEvents"]) {
      if (event["name"] == name && event["cat"] == category && event["ph"] == "X")
        return std::pair<double, double>(event["ts"], event["ts"].get<double>() + event["dur"].get<double>());
    }
    FAIL("no event ", name, " in ", trace.dump());
    return std::pair<double, double>();
  };
  const auto holds = [](std::pair<double, double> outer, std::pair<double, double> inner) {
    return outer.first <= inner.first && inner.second <= outer.second + 0.002;  // two roundings
  };
  CHECK(holds(span_of("Linear a \"quoted\\ \uFFFD name", "module"), span_of("linear", "forward")));
  CHECK(holds(span_of("linear", "backward"), span_of("matmul", "backward")));
  CHECK_EQ(trace["otherData"]["dropped_events"].get<int>(), 0);

  std::ofstream closed;
  CHECK_REFUSED(profile.write_chrome_trace(closed), "cannot be written");
}

TEST_CASE("a full trace drops events, and the totals go on") {
  const Tensor x = ones({2});
  Profile profile({.max_trace_events = 3});
  CHECK(trace_of(profile)["traceEvents"].empty());
  const Profiler profiling(profile);
  for (int i = 0; i < 5; ++i) (void)x.exp();
  CHECK_EQ(trace_of(profile)["traceEvents"].size(), 3U);
  CHECK_EQ(trace_of(profile)["otherData"]["dropped_events"].get<int>(), 2);
  CHECK_EQ(total_of(profile, "exp").calls, 5);
}

}  // namespace reel::inspect
