// reel in a program with threads of its own. `make test-threads` runs these under ThreadSanitizer.

#include <reel/reel.hpp>
#include <thread>

#include "support/tensors.hpp"

using namespace reel;

namespace {

constexpr int thread_count = 3;

/// What `work` gives for 0, 1 and so on, each on a thread of its own.
template <class Work>
std::vector<Tensor> on_threads(const Work& work) {
  std::vector<Tensor> results(thread_count);
  std::vector<std::jthread> threads;
  threads.reserve(thread_count);
  for (int i = 0; i < thread_count; ++i) threads.emplace_back([&, i] { results[i] = work(i); });
  threads.clear();
  return results;
}

struct ThreadCounts {
  static std::int64_t size() { return 1; }
  static auto get(std::int64_t index) { return std::pair{get_num_threads(), index}; }
};

nn::Sequential small_cnn() {
  return {nn::Conv2d(1, 8, 3, {.padding = 1}),
          nn::BatchNorm2d(8),
          nn::ReLU(),
          nn::MaxPool2d(2),
          nn::Flatten(),
          nn::Dropout(0.25),
          nn::Linear(512, 4)};
}

}  // namespace

TEST_CASE("threads that each train a model get what they get alone") {
  const Tensor images = randn({96, 1, 16, 16});
  const Tensor labels = randint(4, {96});
  const auto train = [&](int number) {
    const GeneratorScope own_numbers(number);
    const ThreadLimit limit(number + 1);
    nn::Sequential model = small_cnn();
    optim::AdamW optimizer(model.parameters());
    amp::GradScaler scaler({.init_scale = 128});
    data::DataLoader loader(images, labels, {.batch_size = 32, .shuffle = true, .prefetch = number});
    for (auto [x, y] : loader) {
      Tensor loss;
      {
        const amp::Autocast half(number == 0 ? bfloat16 : float16);
        loss = cross_entropy(model(x), y);
      }
      optimizer.zero_grad();
      scaler.scale(loss).backward();
      scaler.step(optimizer);
      scaler.update();
      release_cached_memory();
    }
    return model.parameters()[0];
  };
  const RandomState before = default_generator().get_state();
  const std::vector<Tensor> together = on_threads(train);
  for (int i = 0; i < thread_count; ++i) CHECK_EQUAL(together[i], train(i));
  CHECK(default_generator().get_state() == before);
}

TEST_CASE("threads predict with one model") {
  nn::Sequential cnn = small_cnn();
  nn::TransformerEncoderLayer encoder(16, 2, {.dim_feedforward = 32});
  nn::LSTM lstm(16, 8);
  cnn.eval();
  encoder.eval();
  const Tensor images = randn({thread_count, 32, 1, 16, 16});
  const auto predict = [&](int number) {
    const GradMode mode(number == 0);
    const amp::Autocast half(bfloat16, {.enabled = number == 1});
    const Tensor x = images[number];
    return cat({cnn(x).flatten().to(float32), lstm(encoder(x.squeeze(1))).output.flatten().to(float32)});
  };
  const std::vector<Tensor> together = on_threads(predict);
  for (int i = 0; i < thread_count; ++i) CHECK_EQUAL(together[i], predict(i));
}

TEST_CASE("threads run backward into one weight") {
  const Tensor weight = ones({64}, {.requires_grad = true});
  on_threads([&](int number) {
    for (int step = 0; step < 100; ++step) (weight * (number + 1)).sum().backward();
    return Tensor();
  });
  CHECK_EQUAL(weight.grad(), full({64}, 600.0));
}

TEST_CASE("a thread limit holds for its scope, its thread and the loaders that it starts") {
  const int before = get_num_threads();
  set_num_threads(4);
  const auto count = [](auto) { return tensor(get_num_threads()); };
  {
    const ThreadLimit two(2);
    const ThreadLimit no_higher(3);
    CHECK_EQ(get_num_threads(), 2);
    CHECK_EQUAL(on_threads(count)[0], tensor(4));
    data::DataLoader loader(ThreadCounts(), {.prefetch = 1});
    const auto [x, y] = *loader.begin();
    CHECK_EQ(x.item<int>(), 2);
  }
  CHECK_EQ(get_num_threads(), 4);
  CHECK_REFUSED(ThreadLimit(0), "1 or more");
  set_num_threads(before);
}
