#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "reel/core/generator.hpp"
#include "reel/experiment/config.hpp"
#include "reel/experiment/dataset.hpp"

// Choosing the samples that validate. Where `labels` has each sample's class, the classes keep their shares.

namespace reel::experiment {

/// The numbers below `count`, in a random order.
std::vector<std::int64_t> shuffled(std::int64_t count, Generator& generator);

/// How many of the samples `validation_fraction` holds out; it fills that key in.
std::int64_t held_out_count(const Section& options, std::int64_t samples, bool has_test);

/// For each sample, whether it is among the `wanted`. A class of one sample is left to training.
std::vector<bool> hold_out(std::int64_t samples, std::int64_t wanted, std::span<const std::int64_t> labels,
                           Generator& generator);

/// For each sample, whether it is in that fold.
std::vector<bool> hold_out_fold(std::int64_t samples, std::int64_t folds, std::int64_t fold,
                                std::span<const std::int64_t> labels, Generator& generator);

/// Unless there is a validation split, moves `validation_fraction` of the training samples to one, and keeps
/// the order of both parts.
void split_off_validation(const Section& options, Dataset& dataset, Generator& generator,
                          std::span<const std::int64_t> labels = {});

}  // namespace reel::experiment
