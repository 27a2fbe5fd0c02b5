#include <iostream>

#include "group.hpp"
#include "reel/amp/amp.hpp"

using namespace reel;
using namespace reel::distributed;
using reel::test::InGroup;

namespace {

nn::Sequential make_mlp(std::uint64_t seed = 1) {
  manual_seed(seed);
  return nn::Sequential{nn::Linear(4, 8), nn::Tanh(), nn::Linear(8, 8), nn::Tanh(), nn::Linear(8, 3)};
}

/// Uses `shared` twice, `rare` when it is told to, and `unused` never.
struct Branching : nn::Module {
  Tensor& unused = parameter("unused", ones({2}));
  Tensor& shared = parameter("shared", tensor({1.0, 2.0}));
  Tensor& rare = parameter("rare", tensor({3.0, 4.0}));
  bool uses_rare = false;

  Tensor forward(const Tensor& x) override {
    const Tensor y = (x * shared).tanh() * shared;
    return uses_rare ? y * rare : y;
  }
};

struct Batch : InGroup {
  /// Of the first `size` samples; the last ranks' may be empty.
  Tensor share(const Tensor& all, std::int64_t size) const { return all.slice(0, rank, size, ranks); }

  void backward(DistributedDataParallel& parallel, std::int64_t size) const {
    const Tensor own = share(x, size);
    parallel.backward(own.size(0) > 0 ? cross_entropy(parallel(own), share(y, size)) : Tensor(), own.size(0));
  }
  void backward(nn::Module& alone, std::int64_t size) const {
    cross_entropy(alone(x.narrow(0, 0, size)), y.narrow(0, 0, size)).backward();
  }

  const Tensor x = randn({11, 4});
  const Tensor y = arange(11) % 3;
};

void check_same_gradients(const nn::Module& got, const nn::Module& want) {
  const StateDict parameters = got.named_parameters();
  for (const auto& [name, parameter] : want.named_parameters()) {
    INFO(name);
    const Tensor gradient = parameters.at(name).grad();
    CHECK_EQ(gradient.defined(), parameter.grad().defined());
    if (gradient.defined() && parameter.grad().defined()) CHECK_CLOSE(gradient, parameter.grad());
  }
}

void check_same_on_all_ranks(const nn::Module& model) {
  for (const auto& [name, own] : model.state_dict()) {
    INFO(name);
    const Tensor first = own.clone();
    broadcast(first);
    CHECK_EQUAL(own, first);
  }
}

}  // namespace

TEST_CASE_FIXTURE(Batch, "unequal and empty shares train as one process does, in buckets of any size") {
  for (const std::int64_t bucket_numel : {1, 40, 1000}) {
    nn::Sequential alone = make_mlp();
    nn::Sequential model = make_mlp(1 + rank);
    DistributedDataParallel parallel(model, {.bucket_numel = bucket_numel});
    optim::SGD for_alone(alone.parameters(), {.lr = 0.3, .momentum = 0.9});
    optim::SGD optimizer(model.parameters(), {.lr = 0.3, .momentum = 0.9});
    for (const std::int64_t size : {11, 1, 2, 7}) {
      for_alone.zero_grad();
      optimizer.zero_grad();
      backward(alone, size);
      backward(parallel, size);
      check_same_gradients(model, alone);
      for_alone.step();
      optimizer.step();
    }
    check_same_on_all_ranks(model);
    // From the end, the parameters have 3, 24, 8, 64, 8 and 32 elements.
    CHECK_EQ(parallel.traffic().buckets, bucket_numel == 1 ? 6 : bucket_numel == 40 ? 2 : 1);
    CHECK_EQ(parallel.traffic().gradient_bytes, 4 * (139 + 6));
  }
}

TEST_CASE_FIXTURE(Batch, "buckets leave while backward is still running") {
  nn::Sequential model = make_mlp();
  DistributedDataParallel parallel(model, {.bucket_numel = 1});
  std::int64_t sent_before_first_layer = 0;
  model.get_submodule("0").register_forward_hook([&](nn::Module&, const Tensor&, const Tensor& output) {
    output.register_hook([&](const Tensor&) {
      sent_before_first_layer = parallel.traffic().buckets;
      barrier();  // a call of the hook's own, between the buckets
    });
  });
  backward(parallel, 11);
  CHECK_EQ(sent_before_first_layer, 4);
}

TEST_CASE_FIXTURE(Batch, "accumulated losses make one mean, and a second backward adds to grad") {
  nn::Sequential alone = make_mlp();
  nn::Sequential model = make_mlp();
  DistributedDataParallel parallel(model);
  const Tensor own = share(x, 11);
  const Tensor labels = share(y, 11);
  for (int round = 0; round < 2; ++round) {
    parallel.accumulate(cross_entropy(parallel(own.slice(0, 0, 1)), labels.slice(0, 0, 1)), 1);
    check_same_gradients(model, alone);
    const Tensor rest = cross_entropy(parallel(own.slice(0, 1, {})), labels.slice(0, 1, {}));
    if (rank == 0) parallel.accumulate(rest, own.size(0) - 1);
    parallel.backward(rank == 0 ? Tensor() : rest, own.size(0) - 1);
    backward(alone, 11);
    check_same_gradients(model, alone);
  }
}

TEST_CASE_FIXTURE(InGroup, "a parameter gets a gradient if any rank's loss reaches it") {
  Branching alone;
  Branching model;
  DistributedDataParallel parallel(model, {.bucket_numel = 1, .average = false});
  for (int other = 0; other < ranks; ++other) {
    alone.uses_rare = other == ranks - 1;
    alone(full({2}, other + 0.5)).sum().backward();
  }
  model.uses_rare = is_last();
  parallel.backward(parallel(full({2}, rank + 0.5)).sum());
  check_same_gradients(model, alone);
  CHECK_FALSE(model.unused.grad().defined());

  model.zero_grad();
  parallel.backward({});
  CHECK_FALSE(model.shared.grad().defined());
}

TEST_CASE_FIXTURE(Batch, "hooks on parameters, checkpoints and freezing are followed") {
  nn::Sequential alone = make_mlp();
  nn::Sequential model = make_mlp();
  DistributedDataParallel parallel(model, {.bucket_numel = 1});
  for (nn::Sequential* each : {&alone, &model})
    each->get_parameter("2.weight").register_hook([](const Tensor& g) { return -2 * g; });
  const auto run = [&](const Tensor& input) { return model(input); };
  parallel.backward(cross_entropy(autograd::checkpoint(run, share(x, 11)), share(y, 11)),
                    share(x, 11).size(0));
  backward(alone, 11);
  check_same_gradients(model, alone);

  for (nn::Sequential* each : {&alone, &model}) each->freeze("0.*");
  backward(alone, 5);
  backward(parallel, 5);
  check_same_gradients(model, alone);
  CHECK_EQ(parallel.traffic().buckets, 4);
}

TEST_CASE_FIXTURE(InGroup, "dtypes may be mixed, and a gradient is laid out as its parameter") {
  struct Mixed : nn::Module {
    Tensor& filter = parameter("filter", ones({2, 3, 2, 2}).contiguous(channels_last));
    Tensor& wide = parameter("wide", ones({2}, {.dtype = float64}));
    Tensor& narrow = parameter("narrow", ones({2}, {.dtype = bfloat16}));
  } model;
  DistributedDataParallel parallel(model);
  const Tensor ramp = arange(24.0).view({2, 3, 2, 2});
  parallel.backward((model.filter * ramp).sum() + (model.wide * (1 + 1e-12)).sum() +
                    (model.narrow * 3).sum());
  CHECK_EQUAL(model.filter.grad(), ramp);
  CHECK(model.filter.grad().is_contiguous(channels_last));
  CHECK_CLOSE(model.wide.grad(), full({2}, 1 + 1e-12, {.dtype = float64}), 1e-15);
  CHECK_EQUAL(model.narrow.grad(), full({2}, 3, {.dtype = bfloat16}));
}

TEST_CASE_FIXTURE(Batch, "buffers agree after a step") {
  nn::Sequential model{nn::Linear(4, 3), nn::BatchNorm1d(3)};
  DistributedDataParallel parallel(model);
  backward(parallel, 11);
  check_same_on_all_ranks(model);
  CHECK_NE(model.get_buffer("1.running_mean").abs().sum().item<double>(), 0);
  CHECK_EQ(model.get_buffer("1.num_batches_tracked").item<int>(), 1);
}

TEST_CASE_FIXTURE(Batch, "an overflow on one rank makes all skip the step") {
  nn::Sequential model = make_mlp();
  DistributedDataParallel parallel(model);
  optim::Adam optimizer(model.parameters());
  amp::GradScaler scaler({.init_scale = 64});
  for (const bool overflows : {true, false}) {
    const Tensor before = model.get_parameter("0.weight").detach().clone();
    Tensor loss;
    {
      const amp::Autocast half(float16);
      loss = cross_entropy(parallel(x), y) * (overflows && is_last() ? 1e6 : 1);
    }
    optimizer.zero_grad();
    parallel.backward(scaler.scale(loss));
    scaler.step(optimizer);
    scaler.update();
    CHECK_EQ(equal(model.get_parameter("0.weight"), before), overflows);
    CHECK_EQ(scaler.get_scale(), 32);
  }
  check_same_on_all_ranks(model);
}

TEST_CASE_FIXTURE(InGroup, "every rank is told which parameter differs") {
  if (ranks == 1) return;
  const auto wrap = [](nn::Linear layer) { DistributedDataParallel{layer}; };
  CHECK_REFUSED(wrap(nn::Linear(4, is_last() ? 3 : 2)), "parameter weight", "[2, 4]", "[3, 4]");
  CHECK_REFUSED((wrap(nn::Linear(4, 2, {.dtype = is_last() ? float64 : float32}))), "weight", "float64");
  CHECK_REFUSED((wrap(nn::Linear(4, 2, {.bias = is_last()}))), "bias is absent on rank 0");

  nn::Linear layer(4, 2);
  DistributedDataParallel parallel(layer);
  if (is_last()) layer.freeze("bias");
  CHECK_REFUSED(parallel.backward(parallel(ones({1, 4})).sum()), "parameter bias", "frozen");
}

TEST_CASE_FIXTURE(Batch, "the wrapper refuses what would go wrong quietly") {
  nn::Sequential model = make_mlp();
  CHECK_REFUSED((DistributedDataParallel(model, {.bucket_numel = 0})), "bucket_numel is 0");
  DistributedDataParallel parallel(model);
  CHECK_REFUSED(parallel(x).sum().backward(), "loss.backward()", "backward(loss, samples)");
  CHECK_REFUSED(parallel.backward(parallel(x)), "[11, 3]", "mean");
  CHECK_REFUSED(parallel.backward(ones({})), "does not require grad");
  CHECK_REFUSED(parallel.backward(parallel(x).sum(), -1), "weight is -1");
  parallel.accumulate(parallel(x).sum());
  model.freeze("0.*");
  CHECK_REFUSED(parallel.backward(parallel(x).sum()), "changed since accumulate");

  const Tensor output = parallel(x);
  output.register_hook([&](const Tensor&) {
    const GradMode recording(true);
    model(x).sum().backward();
  });
  CHECK_REFUSED(parallel.accumulate(output.sum()), "a backward of its own");
}

TEST_CASE_FIXTURE(Batch, "a gradient penalty goes through the wrapper") {
  nn::Sequential alone = make_mlp();
  nn::Sequential model = make_mlp();
  DistributedDataParallel parallel(model);
  const auto penalty = [](auto& run, const Tensor& samples) {
    const Tensor input = samples.clone().requires_grad_();
    return autograd::grad(run(input).sum(), input, {.create_graph = true}).pow(2).mean();
  };
  penalty(alone, x).backward();
  parallel.backward(penalty(parallel, share(x, 11)), share(x, 11).size(0));
  check_same_gradients(model, alone);
}

TEST_CASE_FIXTURE(Batch, "a model learns through another wrapper, as in a GAN") {
  nn::Sequential alone = make_mlp();
  nn::Sequential model = make_mlp();
  nn::Linear judge(3, 1);
  DistributedDataParallel parallel(model);
  const DistributedDataParallel judging(judge);
  judge(alone(x)).mean().backward();
  parallel.backward(judging(parallel(share(x, 11))).mean(), share(x, 11).size(0));
  check_same_gradients(model, alone);
}

TEST_CASE_FIXTURE(InGroup, "an embedding that rewrites its weight is refused") {
  nn::Embedding embedding(5, 2, {.max_norm = 1});
  if (ranks > 1) CHECK_REFUSED(DistributedDataParallel(embedding), "max_norm");
}

// It passes if mpirun returns, though the other ranks are waiting for a bucket.
TEST_CASE_FIXTURE(Batch, "a rank that throws within backward ends the job" * doctest::skip()) {
  nn::Sequential model = make_mlp();
  DistributedDataParallel parallel(model, {.bucket_numel = 1});
  const Tensor hidden = model.get_submodule("0")(x);
  if (rank == 1) hidden.register_hook([](const Tensor&) { throw Error("out of memory"); });
  CHECK_REFUSED(parallel.backward(model.get_submodule("4")(hidden).sum()), "out of memory");
  CHECK_REFUSED(barrier(), "half done");
  std::cout << "rank " << rank << " has given up\n" << std::flush;
}
