// A warm training step takes all its memory from reel's pools.

#include <doctest/doctest.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "reel/autograd/autograd.hpp"
#include "reel/nn/nn.hpp"
#include "reel/optim/optim.hpp"

namespace {

std::atomic<int> allocations = 0;

void* counted(void* block) {
  ++allocations;
  return block;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-*): glibc's names
extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);

void* malloc(std::size_t bytes) { return counted(__libc_malloc(bytes)); }
void* calloc(std::size_t count, std::size_t bytes) { return counted(__libc_calloc(count, bytes)); }
void* realloc(void* block, std::size_t bytes) { return counted(__libc_realloc(block, bytes)); }
void* aligned_alloc(std::size_t alignment, std::size_t bytes) {
  return counted(__libc_memalign(alignment, bytes));
}
int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) {
  *block = aligned_alloc(alignment, bytes);
  return *block ? 0 : ENOMEM;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-*)

namespace reel {
namespace {

int allocations_in_warm_steps(nn::Module&& model, const Tensor& inputs, std::int64_t label_count) {
  model.to(channels_last);
  optim::AdamW optimizer(model.parameters());
  const Tensor labels = randint(3, {label_count});
  const auto take_steps = [&] {
    for (int step = 0; step < 3; ++step) {
      optimizer.zero_grad();
      cross_entropy(model(inputs).flatten(0, -2), labels).backward();
      optimizer.step();
    }
  };
  const auto count = [&] {
    const int before = allocations;
    take_steps();
    return allocations - before;
  };
  set_num_threads(1);
  take_steps();
  const int alone = count();
  // A worker allocates its scratch whenever it first gets a piece, which no warm-up can ensure. That can
  // spoil only a few of the tries, where an allocation in each step would spoil them all.
  set_num_threads(3);
  int together = count();
  for (int tries = 0; tries < 8 && together > 0; ++tries) together = count();
  return alone + together;
}

}  // namespace

TEST_CASE("the count sees new, and a tensor of a size that no pool holds") {
  const int before = allocations;
  const std::string text(100, 'x');
  CHECK_EQ(allocations - before, 1);
  CHECK_EQ(text.size(), 100U);
  const int so_far = allocations;
  (void)empty({20'000});
  CHECK_GT(allocations - so_far, 0);
}

TEST_CASE("a warm step of an MLP calls no malloc") {
  CHECK_EQ(allocations_in_warm_steps(nn::Sequential{nn::Linear(784, 256), nn::ReLU(), nn::Linear(256, 128),
                                                    nn::Tanh(), nn::Linear(128, 10)},
                                     randn({128, 784}), 128),
           0);
}

TEST_CASE("a warm step of a CNN calls no malloc") {
  nn::Sequential model;
  for (const auto& [inputs, outputs] : {std::pair{1, 32}, {32, 64}}) {
    model.append(nn::Conv2d(inputs, outputs, 3, {.padding = 1, .bias = false}));
    model.append(nn::BatchNorm2d(outputs));
    model.append(nn::ReLU());
    model.append(nn::MaxPool2d(2));
  }
  model.append(nn::Flatten());
  model.append(nn::Linear(3136, 10));
  CHECK_EQ(allocations_in_warm_steps(std::move(model), randn({32, 1, 28, 28}), 32), 0);
}

TEST_CASE("a warm step of a GPT calls no malloc") {
  CHECK_EQ(allocations_in_warm_steps(
               nn::GPT(65, {.context = 64, .num_layers = 2, .num_heads = 4, .embed_dim = 128}),
               randint(65, {4, 64}), 256),
           0);
}

TEST_CASE("a warm step of an LSTM calls no malloc") {
  CHECK_EQ(
      allocations_in_warm_steps(nn::Sequential{nn::Embedding(65, 64),
                                               nn::LSTM(64, 128, {.batch_first = true}), nn::Linear(128, 65)},
                                randint(65, {8, 64}), 512),
      0);
}

}  // namespace reel
