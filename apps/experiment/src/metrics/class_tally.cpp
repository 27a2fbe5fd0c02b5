#include "metrics/class_tally.hpp"

#include <algorithm>
#include <cmath>

#include "config/json_lists.hpp"

namespace reel::experiment {
namespace {

constexpr std::int64_t largest_matrix = 100;

double ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

/// The chance that a member scores above another sample, with a tie counting half.
double area_under_curve(std::vector<double> members, const std::vector<double>& others) {
  const auto is_nan = [](double score) { return std::isnan(score); };
  if (members.empty() || others.empty() || std::ranges::any_of(members, is_nan) ||
      std::ranges::any_of(others, is_nan))
    return NAN;
  std::ranges::sort(members);
  std::int64_t half_wins = 0;
  for (const double score : others) {
    const auto ties = std::ranges::equal_range(members, score);
    half_wins += 2 * (members.end() - ties.end()) + std::ssize(ties);
  }
  return ratio(half_wins, 2 * std::ssize(members) * std::ssize(others));
}

}  // namespace

double mean_of_known(std::span<const double> values) {
  double sum = 0;
  double count = 0;
  for (const double value : values) {
    if (std::isnan(value)) continue;
    sum += value;
    ++count;
  }
  return count > 0 ? sum / count : NAN;
}

ClassTally::ClassTally(std::int64_t classes)
    : classes_(classes), confusion_(classes <= largest_matrix ? classes * classes : 0) {}

void ClassTally::add(std::int64_t truth, std::int64_t guess, std::span<const double> probabilities) {
  ++classes_[truth].occurs;
  ++classes_[guess].guessed;
  if (truth == guess) ++classes_[truth].right;
  if (!confusion_.empty()) ++confusion_[truth * std::ssize(classes_) + guess];
  if (probabilities.empty()) return;
  truths_.push_back(truth);
  probabilities_.insert(probabilities_.end(), probabilities.begin(), probabilities.end());
  aucs_.clear();
}

double ClassTally::accuracy() const {
  Counts all;
  for (const Counts& counts : classes_)
    all = {.occurs = all.occurs + counts.occurs, .right = all.right + counts.right};
  return ratio(all.right, all.occurs);
}

double ClassTally::balanced_accuracy() const {
  std::vector<double> recalls;
  for (const Counts& counts : classes_) {
    if (counts.occurs > 0) recalls.push_back(ratio(counts.right, counts.occurs));
  }
  return mean_of_known(recalls);
}

double ClassTally::f1(std::int64_t label) const {
  const Counts& counts = classes_[label];
  return ratio(2 * counts.right, counts.occurs + counts.guessed);
}

double ClassTally::mean_f1() const {
  std::vector<double> scores;
  for (std::int64_t label = 0; label < std::ssize(classes_); ++label) {
    if (classes_[label].occurs + classes_[label].guessed > 0) scores.push_back(f1(label));
  }
  return mean_of_known(scores);
}

double ClassTally::auc(std::int64_t label) const {
  while (std::ssize(aucs_) <= label) {
    const std::int64_t next = std::ssize(aucs_);
    std::vector<double> members;
    std::vector<double> others;
    for (std::size_t row = 0; row < truths_.size(); ++row)
      (truths_[row] == next ? members : others).push_back(probabilities_[row * classes_.size() + next]);
    aucs_.push_back(area_under_curve(std::move(members), others));
  }
  return aucs_[label];
}

double ClassTally::mean_auc() const {
  const double last = auc(std::ssize(classes_) - 1);
  return classes_.size() == 2 ? last : mean_of_known(aucs_);
}

Json::Object ClassTally::of_class(std::int64_t label) const {
  const Counts& counts = classes_[label];
  return {{"precision", ratio(counts.right, counts.guessed)},
          {"recall", ratio(counts.right, counts.occurs)},
          {"f1", f1(label)},
          {"support", counts.occurs}};
}

Json ClassTally::confusion_matrix() const {
  if (confusion_.empty()) return {};
  Json::List rows;
  for (std::size_t first = 0; first < confusion_.size(); first += classes_.size())
    rows.push_back(list_of(std::span(confusion_).subspan(first, classes_.size())));
  return rows;
}

}  // namespace reel::experiment
