#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "csv/columns.hpp"
#include "reel/experiment/loss.hpp"

namespace reel::experiment {

/// How one column becomes inputs.
struct Feature {
  std::string name;
  ColumnKind kind = ColumnKind::number;
  std::string unit = {};
  /// A number or a date is (value - mean) / std, and `fill` where it is missing.
  double mean = 0;
  double std = 1;
  double fill = 0;
  /// Periods in days. A date also gives the sine and the cosine of its place in each.
  std::vector<double> cycles = {};
  /// Each has an input that is 1 for it. For a missing or unseen one, all are 0.
  std::vector<std::string> categories = {};
};

/// For each feature, the cells whose category training never saw.
using UnseenCounts = std::vector<std::int64_t>;

/// How a table's rows become a model's inputs. Rows are kept packed, with one float for a category and NaN
/// for what is missing, and are unpacked a batch at a time.
class TableEncoding {
 public:
  explicit TableEncoding(std::vector<Feature> features);
  static TableEncoding from_json(const Json& saved);
  Json to_json() const;

  const std::vector<Feature>& features() const { return features_; }
  /// The inputs that a row gives.
  std::int64_t width() const { return width_; }
  /// The name and the units of each, for a model that rebuilds them.
  TargetMeaning meaning() const;

  /// What to read of a file to feed the model. Throws Error if it lacks a column.
  std::vector<ColumnRequest> requests(const CsvFile& file) const;
  /// `columns` has one for each feature.
  Tensor pack(std::span<const Column> columns, std::span<const std::int64_t> rows,
              UnseenCounts& unseen) const;
  Tensor unpack(const Tensor& packed) const;
  /// The cells of one packed row, by name.
  Json describe(const Tensor& packed) const;

 private:
  std::vector<Feature> features_;
  std::vector<NameFinder> finders_;
  std::int64_t packed_width_ = 0;
  std::int64_t width_ = 0;
};

/// A warning for each feature that has a count.
void warn_of_unseen(const TableEncoding& encoding, const UnseenCounts& unseen, std::string_view where,
                    std::vector<std::string>& warnings);

}  // namespace reel::experiment
