#include "run/best_weights.hpp"

#include "metrics/names.hpp"
#include "reel/autograd/ops/creation.hpp"

namespace reel::experiment {

void BestWeights::observe(const Experiment& experiment, const Json& metrics, std::int64_t step) {
  const Plan& plan = experiment.plan;
  const double value = metrics[plan.monitor].number() * (is_better_higher(plan.monitor) ? -1 : 1);
  if (value < at_last_gain_ - plan.early_stopping->min_delta) {
    at_last_gain_ = value;
    waited_ = 0;
  } else {
    ++waited_;
  }
  if (!(value < best_) || !std::isfinite(metrics["loss"].number())) return;
  best_ = value;
  step_ = step;
  for (const auto& [name, weight] : experiment.model->state_dict()) weights_.set(name, weight.clone());
}

StateDict BestWeights::state_dict() const {
  StateDict state{{"value", tensor(best_, {.dtype = float64})},
                  {"value_at_last_gain", tensor(at_last_gain_, {.dtype = float64})},
                  {"waited", tensor(waited_)},
                  {"step", tensor(step_)}};
  state.update(weights_, "model.");
  return state;
}

void BestWeights::load_state_dict(const StateDict& saved) {
  best_ = saved.at("value").item<double>();
  at_last_gain_ = saved.at("value_at_last_gain").item<double>();
  waited_ = saved.at("waited").item<std::int64_t>();
  step_ = saved.at("step").item<std::int64_t>();
  weights_ = saved.under("model.");
}

}  // namespace reel::experiment
