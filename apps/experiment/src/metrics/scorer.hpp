#pragma once

#include <memory>

#include "reel/experiment/json.hpp"
#include "reel/experiment/loss.hpp"

namespace reel::experiment {

struct ScorerOptions {
  /// In a row.
  std::int64_t outputs = 0;
  /// See Loss.
  bool takes_probabilities = false;
  bool wants_auc = false;
};

/// Works out a task's metrics, batch by batch.
class Scorer {
 public:
  static std::unique_ptr<Scorer> make(const TargetFormat& targets, const ScorerOptions& options);
  virtual ~Scorer() = default;

  /// Rows, as a loss takes them.
  virtual void add(const Tensor& outputs, const Tensor& targets) = 0;
  /// The metrics that are one number each, the task's main one first.
  virtual Json::Object overall() const = 0;
  /// Those of each class or target.
  virtual Json::Object in_detail() const = 0;
};

}  // namespace reel::experiment
