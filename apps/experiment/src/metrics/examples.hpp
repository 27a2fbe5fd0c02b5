#pragma once

#include <string>
#include <vector>

#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

/// What a report shows of single samples: the worst mistakes, and for numbers a sample of predicted against
/// true ones. It has nothing where a sample has targets at several positions.
class Examples {
 public:
  Examples(const Experiment& experiment, const Samples& split) : experiment_(experiment), split_(split) {}

  /// The rows of the split's samples from `first` on, one for each.
  void add(std::int64_t first, const Tensor& outputs, const Tensor& targets);

  /// `mistakes` and `scatters`.
  Json::Object to_json() const;

 private:
  struct Mistake {
    /// Larger is worse.
    double size;
    std::int64_t sample;
    std::vector<double> truth;
    /// Probabilities, or numbers in their original units.
    std::vector<double> answer;
  };

  double size_of(const double* truth, const double* answer, std::int64_t width) const;
  Json::Object verdict(const Mistake& mistake) const;
  Json describe(const Mistake& mistake) const;

  const Experiment& experiment_;
  const TargetFormat& format_ = experiment_.targets;
  const Samples& split_;
  /// The worst first.
  std::vector<Mistake> mistakes_;
  /// For each of the first targets, pairs of true and predicted.
  std::vector<Json::List> scatters_;
};

}  // namespace reel::experiment
