#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "reel/experiment/json.hpp"

namespace reel::experiment {

/// Counts choices among classes. The metrics are scikit-learn's, and a ratio of nothing is 0, as there.
class ClassTally {
 public:
  explicit ClassTally(std::int64_t classes);

  /// `probabilities` has one for each class if AUC is wanted, and otherwise none.
  void add(std::int64_t truth, std::int64_t guess, std::span<const double> probabilities);

  double accuracy() const;
  /// The mean recall of the classes that occur.
  double balanced_accuracy() const;
  /// The mean over the classes that occur or are guessed.
  double mean_f1() const;
  /// Of one class against the rest. NaN unless both occur.
  double auc(std::int64_t label) const;
  /// The mean over the classes that have one.
  double mean_auc() const;
  double f1(std::int64_t label) const;
  /// `precision`, `recall`, `f1` and `support`.
  Json::Object of_class(std::int64_t label) const;
  /// A row for each true class, and a column for each guess; null for more than 100 classes.
  Json confusion_matrix() const;

 private:
  struct Counts {
    std::int64_t occurs = 0;
    std::int64_t guessed = 0;
    std::int64_t right = 0;
  };

  std::vector<Counts> classes_;
  std::vector<std::int64_t> confusion_;
  std::vector<std::int64_t> truths_;
  std::vector<double> probabilities_;
  mutable std::vector<double> aucs_;
};

/// Of those that are not NaN.
double mean_of_known(std::span<const double> values);

}  // namespace reel::experiment
