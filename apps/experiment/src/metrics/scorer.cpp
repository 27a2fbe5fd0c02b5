#include "metrics/scorer.hpp"

#include <cmath>

#include "metrics/answers.hpp"
#include "metrics/class_tally.hpp"

namespace reel::experiment {
namespace {

/// Beyond this, a line for each class or target would drown a summary.
constexpr std::int64_t most_in_detail = 1000;

Json::Object with_auc(Json::Object metrics, bool is_wanted, const std::function<double()>& auc) {
  if (is_wanted) metrics.push_back({"auc", auc()});
  return metrics;
}

/// One class of several, or a single yes or no.
class ClassScorer final : public Scorer {
 public:
  ClassScorer(const TargetFormat& targets, const ScorerOptions& options)
      : format_(targets),
        options_(options),
        classes_(targets.task == Task::binary ? 2 : options.outputs),
        tally_(classes_) {}

  void add(const Tensor& outputs, const Tensor& targets) override {
    if (format_.task == Task::binary) {
      const std::vector<double> truths = targets.to_vector<double>();
      const auto chances =
          probabilities_of(outputs, format_.task, options_.takes_probabilities).to_vector<double>();
      for (std::size_t row = 0; row < truths.size(); ++row)
        add_yes_or_no(tally_, truths[row], chances[row], options_);
      return;
    }
    const auto truths = (format_.is_soft ? targets.argmax(1) : targets).to_vector<std::int64_t>();
    const auto guesses = outputs.argmax(1).to_vector<std::int64_t>();
    const std::size_t width = options_.wants_auc ? classes_ : 0;
    const std::vector<double> chances =
        width > 0 ? probabilities_of(outputs, format_.task, false).to_vector<double>()
                  : std::vector<double>();
    for (std::size_t row = 0; row < truths.size(); ++row)
      tally_.add(truths[row], guesses[row], std::span(chances).subspan(row * width, width));
  }

  static void add_yes_or_no(ClassTally& tally, double truth, double chance, const ScorerOptions& options) {
    const double both[] = {1 - chance, chance};
    tally.add(truth > 0.5 ? 1 : 0, chance > 0.5 ? 1 : 0, std::span(both).first(options.wants_auc ? 2 : 0));
  }

  Json::Object overall() const override {
    return with_auc({{"accuracy", tally_.accuracy()},
                     {"balanced_accuracy", tally_.balanced_accuracy()},
                     {"f1", classes_ == 2 ? tally_.f1(1) : tally_.mean_f1()}},
                    options_.wants_auc, [&] { return tally_.mean_auc(); });
  }

  Json::Object in_detail() const override {
    if (classes_ > most_in_detail) return {};
    Json::Object classes;
    for (const std::string& name : numbered_names(format_.meaning.classes, classes_)) {
      const std::int64_t label = std::ssize(classes);
      classes.push_back(
          {name, with_auc(tally_.of_class(label), options_.wants_auc, [&] { return tally_.auc(label); })});
    }
    Json::Object detail{{"per_class", classes}};
    if (Json matrix = tally_.confusion_matrix(); !matrix.is_null())
      detail.push_back({"confusion_matrix", matrix});
    return detail;
  }

 private:
  const TargetFormat& format_;
  ScorerOptions options_;
  std::int64_t classes_;
  ClassTally tally_;
};

/// Several yes-or-nos. Each overall metric is the mean of theirs.
class LabelsScorer final : public Scorer {
 public:
  LabelsScorer(const TargetFormat& targets, const ScorerOptions& options)
      : format_(targets), options_(options), tallies_(options.outputs, ClassTally(2)) {}

  void add(const Tensor& outputs, const Tensor& targets) override {
    const std::vector<double> truths = targets.to_vector<double>();
    const auto chances =
        probabilities_of(outputs, Task::binary, options_.takes_probabilities).to_vector<double>();
    for (std::size_t i = 0; i < truths.size(); ++i)
      ClassScorer::add_yes_or_no(tallies_[i % tallies_.size()], truths[i], chances[i], options_);
  }

  Json::Object overall() const override {
    const auto mean = [&](const auto& metric) {
      std::vector<double> values;
      values.reserve(tallies_.size());
      for (const ClassTally& tally : tallies_) values.push_back(std::invoke(metric, tally));
      return mean_of_known(values);
    };
    return with_auc({{"accuracy", mean(&ClassTally::accuracy)},
                     {"balanced_accuracy", mean(&ClassTally::balanced_accuracy)},
                     {"f1", mean([](const ClassTally& tally) { return tally.f1(1); })}},
                    options_.wants_auc, [&] { return mean(&ClassTally::mean_auc); });
  }

  Json::Object in_detail() const override {
    if (format_.is_input || options_.outputs > most_in_detail) return {};
    Json::Object targets;
    for (const std::string& name : numbered_names(format_.meaning.names, options_.outputs)) {
      const ClassTally& tally = tallies_[targets.size()];
      Json::Object metrics = tally.of_class(1);
      metrics.insert(metrics.begin(), {"accuracy", tally.accuracy()});
      targets.push_back({name, with_auc(metrics, options_.wants_auc, [&] { return tally.mean_auc(); })});
    }
    return {{"per_target", targets}};
  }

 private:
  const TargetFormat& format_;
  ScorerOptions options_;
  std::vector<ClassTally> tallies_;
};

class NumberScorer final : public Scorer {
 public:
  NumberScorer(const TargetFormat& targets, const ScorerOptions& options)
      : format_(targets), sums_(options.outputs) {}

  void add(const Tensor& outputs, const Tensor& targets) override {
    const Tensor guesses = in_original_units(outputs, format_.meaning);
    const Tensor truths = in_original_units(targets, format_.meaning);
    const auto* guess = guesses.data_ptr<double>();
    const auto* truth = truths.data_ptr<double>();
    for (std::int64_t left = truths.size(0); left > 0; --left) {
      ++rows_;
      for (Sums& sums : sums_) {
        const double error = *guess++ - *truth;
        sums.squared_error += error * error;
        sums.absolute_error += std::abs(error);
        const double deviation = *truth - sums.mean;  // Welford's update, which does not cancel
        sums.mean += deviation / rows_;
        sums.squared_deviation += deviation * (*truth++ - sums.mean);
      }
    }
  }

  Json::Object overall() const override { return metrics_of(sums_); }

  Json::Object in_detail() const override {
    if (format_.is_input || sums_.size() == 1 || std::ssize(sums_) > most_in_detail) return {};
    Json::Object targets;
    for (const std::string& name : numbered_names(format_.meaning.names, std::ssize(sums_)))
      targets.push_back({name, metrics_of(std::span(sums_).subspan(targets.size(), 1))});
    return {{"per_target", targets}};
  }

 private:
  struct Sums {
    double squared_error = 0;
    double absolute_error = 0;
    double mean = 0;
    double squared_deviation = 0;

    double r2() const {
      return squared_deviation > 0 ? 1 - squared_error / squared_deviation : squared_error == 0 ? 1 : 0;
    }
  };

  Json::Object metrics_of(std::span<const Sums> targets) const {
    Sums all;
    double r2 = 0;
    for (const Sums& sums : targets) {
      all = {all.squared_error + sums.squared_error, all.absolute_error + sums.absolute_error};
      r2 += sums.r2();
    }
    const auto count = static_cast<double>(targets.size());
    return {{"rmse", std::sqrt(all.squared_error / rows_ / count)},
            {"mae", all.absolute_error / rows_ / count},
            {"r2", r2 / count}};
  }

  const TargetFormat& format_;
  std::vector<Sums> sums_;
  double rows_ = 0;
};

}  // namespace

std::unique_ptr<Scorer> Scorer::make(const TargetFormat& targets, const ScorerOptions& options) {
  if (targets.task == Task::regression) return std::make_unique<NumberScorer>(targets, options);
  if (targets.task == Task::binary && options.outputs > 1)
    return std::make_unique<LabelsScorer>(targets, options);
  return std::make_unique<ClassScorer>(targets, options);
}

}  // namespace reel::experiment
