#include "plan.hpp"

#include "config/conform.hpp"
#include "metrics/names.hpp"
#include "reel/core/geometry.hpp"

namespace reel::experiment {
namespace {

Schema early_stopping_schema() {
  return schema::object({{"patience", schema::count(), 10}, {"min_delta", schema::number({.min = 0}), 0}});
}

std::optional<EarlyStopping> early_stopping_of(const Section& train, const Dataset& dataset) {
  const Json& given = train["early_stopping"];
  const bool is_flag = given.kind() == Json::Kind::boolean;
  if (given.is_null() || (is_flag && !given.boolean())) return {};
  if (!dataset.validation)
    train.refuse("early_stopping",
                 "goes by the validation split, and there is none; set data.validation_fraction");
  const Json rule = is_flag ? conform_part("early_stopping", Json::Object(), early_stopping_schema()) : given;
  return EarlyStopping{rule["patience"].integer(), rule["min_delta"].number()};
}

}  // namespace

std::vector<Option> train_options() {
  return {{"epochs", schema::count()},
          {"steps", schema::count()},
          {"batch_size", schema::count()},
          {"accumulate", schema::count(), 1},
          {"shuffle", schema::boolean(), true},
          {"clip_grad_norm", schema::number({.min = 0, .excludes_min = true})},
          {"log_every", schema::count(), 50},
          {"eval_every", schema::count()},
          {"checkpoint_every", schema::count()},
          {"monitor", schema::word(metric_names()), "loss"},
          {"early_stopping", schema::any_of({schema::boolean(), early_stopping_schema()})}};
}

void settle_length(Json& train, const Config& config) {
  if (train["steps"].is_null() || train["epochs"].is_null()) return;
  if (config.was_set("train.steps") == config.was_set("train.epochs")) {
    throw ConfigError("train.steps", "is given together with train.epochs; keep one of the two");
  }
  train.slot(config.was_set("train.steps") ? "epochs" : "steps") = Json();
}

Plan make_plan(const Section& train, const Dataset& dataset) {
  Plan plan{.batch_size = train["batch_size"].integer(),
            .accumulate = train["accumulate"].integer(),
            .shuffle = train["shuffle"].boolean(),
            .log_every = train["log_every"].integer(),
            .monitor = train["monitor"].string(),
            .early_stopping = early_stopping_of(train, dataset)};
  if (!train["checkpoint_every"].is_null()) plan.checkpoint_every = train["checkpoint_every"].integer();
  if (!train["clip_grad_norm"].is_null()) plan.clip_grad_norm = train["clip_grad_norm"].number();
  const std::int64_t step_size = plan.batch_size * plan.accumulate;
  plan.samples_per_epoch = ceil_div(dataset.train.size(), dataset.overlap);
  plan.steps_per_epoch = ceil_div(plan.samples_per_epoch, step_size);
  // Windows that are drawn at random never run out, so no batch of them is short.
  if (dataset.overlap > 1 && plan.shuffle) plan.samples_per_epoch = plan.steps_per_epoch * step_size;
  plan.steps =
      train["steps"].is_null() ? train["epochs"].integer() * plan.steps_per_epoch : train["steps"].integer();
  if (dataset.validation) plan.eval_every = train.value_or("eval_every", plan.steps_per_epoch).integer();
  return plan;
}

}  // namespace reel::experiment
