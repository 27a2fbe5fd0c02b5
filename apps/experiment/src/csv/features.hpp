#pragma once

#include <span>
#include <string>

#include "csv/encoding.hpp"

// What a column is good for, going by the training rows.

namespace reel::experiment {

struct Statistics {
  std::int64_t count = 0;
  double min = 0;
  double max = 0;
  double mean = 0;
  /// The population's; 1 for a constant.
  double std = 1;
};

/// Over the rows where the column has a value.
Statistics statistics_of(const Column& column, std::span<const std::int64_t> rows);

struct FeatureOptions {
  /// Whether the config says what the column is, so that it is used whatever it looks like.
  bool is_demanded = false;
  bool is_only_column = false;
  bool standardises = true;
};

struct FeatureChoice {
  /// None for a column that is left out.
  std::optional<Feature> feature;
  /// What it was taken for, or why it was left out.
  std::string verdict;
};

/// A column of numbers that name things, such as store_id, becomes one of categories.
FeatureChoice choose_feature(Column& column, std::span<const std::int64_t> rows,
                             const FeatureOptions& options);

}  // namespace reel::experiment
