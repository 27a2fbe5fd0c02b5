#include "data/splits.hpp"

#include <algorithm>
#include <cmath>

#include "reel/autograd/ops/creation.hpp"
#include "reel/autograd/ops/random.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

/// Class after class, each in a random order. Taking samples at even steps then takes each class's share.
std::vector<std::int64_t> by_class(std::int64_t samples, std::span<const std::int64_t> labels,
                                   std::size_t smallest_class, Generator& generator) {
  std::vector<std::int64_t> order = shuffled(samples, generator);
  if (labels.empty()) return order;
  std::vector<std::vector<std::int64_t>> classes(std::ranges::max(labels) + 1);
  for (const std::int64_t sample : order) classes[labels[sample]].push_back(sample);
  order.clear();
  for (const std::vector<std::int64_t>& members : classes) {
    if (members.size() >= smallest_class) order.insert(order.end(), members.begin(), members.end());
  }
  return order;
}

}  // namespace

std::vector<std::int64_t> shuffled(std::int64_t count, Generator& generator) {
  return randperm(count, {.generator = &generator}).to_vector<std::int64_t>();
}

std::int64_t held_out_count(const Section& options, std::int64_t samples, bool has_test) {
  const double fraction = options.value_or("validation_fraction", has_test ? 0 : 0.1).number();
  if (fraction == 0) return 0;
  const auto held_out = std::max<std::int64_t>(1, std::llround(fraction * static_cast<double>(samples)));
  if (held_out >= samples) {
    options.refuse(
        "validation_fraction",
        text("is {}, which leaves none of the {} samples to train on; lower it", fraction, samples));
  }
  return held_out;
}

std::vector<bool> hold_out(std::int64_t samples, std::int64_t wanted, std::span<const std::int64_t> labels,
                           Generator& generator) {
  std::vector<bool> held(samples);
  if (wanted == 0) return held;
  const std::vector<std::int64_t> order = by_class(samples, labels, 2, generator);
  if (std::ssize(order) < wanted) return hold_out(samples, wanted, {}, generator);
  for (std::int64_t i = 0; i < wanted; ++i)
    held[order[labels.empty() ? i : (2 * i + 1) * std::ssize(order) / (2 * wanted)]] = true;
  return held;
}

std::vector<bool> hold_out_fold(std::int64_t samples, std::int64_t folds, std::int64_t fold,
                                std::span<const std::int64_t> labels, Generator& generator) {
  const std::vector<std::int64_t> order = by_class(samples, labels, 1, generator);
  std::vector<bool> held(samples);
  for (std::int64_t i = fold; i < samples; i += folds) held[order[i]] = true;
  return held;
}

void split_off_validation(const Section& options, Dataset& dataset, Generator& generator,
                          std::span<const std::int64_t> labels) {
  if (dataset.validation) return;
  Samples all = dataset.train;
  const std::int64_t wanted = held_out_count(options, all.size(), dataset.test.has_value());
  if (wanted == 0) return;
  const std::vector<bool> held = hold_out(all.size(), wanted, labels, generator);
  std::vector<std::int64_t> positions[2];
  for (std::int64_t i = 0; i < all.size(); ++i) positions[held[i] ? 1 : 0].push_back(i);
  if (!all.ids.defined()) all.ids = arange(all.size());
  dataset.train = all.take(tensor(positions[0]));
  dataset.validation = all.take(tensor(positions[1]));
}

}  // namespace reel::experiment
