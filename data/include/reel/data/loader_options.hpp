#pragma once

#include <cstdint>
#include <optional>

#include "reel/core/generator.hpp"
#include "reel/data/sampler.hpp"

namespace reel::data {

/// The options of DataLoader.
struct DataLoaderOptions {
  std::int64_t batch_size = 1;
  /// Draws a new order for each pass.
  bool shuffle = false;
  /// Chooses each pass's samples, in place of `shuffle`.
  std::optional<Sampler> sampler = {};
  /// Leaves out a last batch that would be short.
  bool drop_last = false;
  /// How many batches a thread makes ahead of their use. With 0 there is no thread. The batches are the same.
  std::int64_t prefetch = 0;
  /// Where the batches are sent. They stay with the data when it is left out.
  std::optional<Device> device = {};
  /// The source of the orders and of the data set's random numbers, which must outlive the loader. The
  /// default generator when left out.
  Generator* generator = nullptr;
};

}  // namespace reel::data
