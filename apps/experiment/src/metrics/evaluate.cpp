#include "metrics/evaluate.hpp"

#include <algorithm>
#include <iterator>

#include "batches.hpp"
#include "metrics/names.hpp"
#include "metrics/scorer.hpp"
#include "reel/autograd/ops/creation.hpp"

namespace reel::experiment {
namespace {

/// Calls `visit(first_sample, outputs, targets)` for each batch, and returns the loss.
template <class Visit>
double run_model(const Experiment& experiment, const Samples& split, Workers workers, const Visit& visit) {
  const Tensor loss = zeros({}, {.dtype = float64, .device = experiment.device});
  double total_weight = 0;
  visit_outputs(experiment, split, workers, [&](const BatchOutputs& batch) {
    const auto& [first, outputs, targets] = batch;
    visit(first, outputs, targets);
    if (targets.weight == 0) return;
    loss += experiment.loss.function(outputs, targets.rows).to(float64) *
            (experiment.loss.is_sum ? 1 : targets.weight);
    total_weight += targets.weight;
  });
  return loss.item<double>() / total_weight;
}

std::unique_ptr<Scorer> scorer_of(const Experiment& experiment, bool wants_auc) {
  return Scorer::make(experiment.targets,
                      {experiment.outputs, experiment.loss.takes_probabilities, wants_auc});
}

/// The outputs of a model that knows only the training targets' mean.
Tensor blind_guess(const Experiment& experiment) {
  const Tensor guess = zeros({1, experiment.outputs}, {.dtype = float64});
  guess.narrow(1, 0, experiment.mean_target.numel()).copy_(experiment.mean_target);
  return guess;
}

void append(Json::Object& metrics, Json::Object more) {
  std::ranges::move(more, std::back_inserter(metrics));
}

}  // namespace

Json::Object brief_part(const Experiment& experiment, const Json& metrics) {
  Json::Object brief = metrics.object();
  std::erase_if(brief, [&](const Json::Member& metric) {
    return metric.key != "loss" && metric.key != main_metric(experiment.targets.task) &&
           metric.key != experiment.plan.monitor;
  });
  return brief;
}

Json::Object evaluate_briefly(const Experiment& experiment, const Samples& split, Workers workers) {
  const std::unique_ptr<Scorer> scorer = scorer_of(experiment, experiment.plan.monitor == "auc");
  const auto score = [&](std::int64_t, const Tensor& outputs, const Targets& targets) {
    scorer->add(outputs, targets.rows);
  };
  Json::Object metrics{{"loss", run_model(experiment, split, workers, score)}};
  append(metrics, scorer->overall());
  return brief_part(experiment, metrics);
}

Json::Object evaluate(const Experiment& experiment, const Samples& split, Examples* examples,
                      Workers workers) {
  const TargetFormat& format = experiment.targets;
  const std::unique_ptr<Scorer> scorer = scorer_of(experiment, has_auc(format));
  const std::unique_ptr<Scorer> baseline = Scorer::make(format, {experiment.outputs, true, has_auc(format)});
  const Tensor guess = blind_guess(experiment);
  const auto score = [&](std::int64_t first, const Tensor& outputs, const Targets& targets) {
    scorer->add(outputs, targets.rows);
    baseline->add(guess.expand(outputs.shape()), targets.rows);
    if (examples && format.has_one_row() && !targets.places.defined())
      examples->add(first, outputs, targets.rows);
  };
  Json::Object metrics{{"loss", run_model(experiment, split, workers, score)}};
  Json::Object baselines = baseline->overall();
  append(metrics, scorer->overall());
  metrics.insert(metrics.begin() + 2, {"baseline", baselines.front().value});
  if (experiment.preprocessing.format().vocabulary.empty()) {  // nobody reads a line for each character
    append(metrics, scorer->in_detail());
    append(baselines, baseline->in_detail());
    std::erase_if(baselines, [](const Json::Member& metric) { return metric.key == "confusion_matrix"; });
  }
  metrics.push_back({"baselines", baselines});
  return metrics;
}

Tensor mean_target(const Experiment& experiment, const Samples& split, std::int64_t overlap) {
  const Tensor sum = zeros({experiment.targets.row_size()}, {.dtype = float64, .device = experiment.device});
  std::int64_t count = 0;
  for (const Samples& batch : batches_in_order(split, 256, overlap)) {
    const Tensor rows =
        targets_of(experiment, experiment.targets.is_input ? experiment.data.loaded(batch) : batch).rows;
    if (experiment.targets.has_labels()) {
      sum.index_add_(0, rows, ones_like(rows, {.dtype = float64}));
    } else {
      sum += rows.to(float64).sum(0);
    }
    count += rows.size(0);
  }
  return (sum / count).to(Device());
}

}  // namespace reel::experiment
