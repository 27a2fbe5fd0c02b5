#include "reel/experiment/registry.hpp"

#include <algorithm>

#include "built_in.hpp"
#include "data/common_options.hpp"
#include "model/weights.hpp"
#include "parameter_groups.hpp"
#include "patterns.hpp"
#include "plan.hpp"
#include "precision.hpp"
#include "reel/experiment/experiment.hpp"

namespace reel::experiment {

Registry Registry::built_in() {
  Registry registry;
  add_data_types(registry);
  add_basic_layers(registry);
  add_convolution_layers(registry);
  add_pooling_layers(registry);
  add_norm_layers(registry);
  add_activation_layers(registry);
  add_sequence_layers(registry);
  add_containers(registry);
  add_ready_models(registry);
  add_losses(registry);
  add_optimizers(registry);
  add_schedules(registry);
  return registry;
}

Schema Registry::config_schema() const {
  std::vector<Type> data_types = data.types();
  for (Type& type : data_types) {
    for (Option& option : common_data_options()) {
      if (std::ranges::count(type.options, option.name, &Option::name) == 0)
        type.options.push_back(std::move(option));
    }
  }
  std::vector<Type> optimizer_types = optimizers.types();
  for (Type& type : optimizer_types) type.options.push_back(groups_option(type.options));
  return schema::object({
      {"seed", schema::integer({.min = 0}), 0},
      {"device", schema::string(), "auto"},
      precision_option(),
      amp_option(),
      {"threads", schema::integer({.min = 1, .max = max_threads})},
      schema::required("data", schema::typed(data_types)),
      {"model", schema::one_or_list(schema::typed(layers.types()))},
      {"init_from", init_from_schema()},
      {"freeze", patterns_schema()},
      {"loss", schema::typed(losses.types())},
      {"optimizer", schema::typed(optimizer_types), Json::Object{{"type", "adamw"}}},
      {"schedule", schema::typed(schedules.types())},
      {"train", schema::object(train_options()), Json::Object()},
      {"sweep", schema::one_or_list(schema::map(schema::list(schema::any(), {.min = 1})))},
      {"extends", schema::path()},
      {"$schema", schema::string()},
  });
}

}  // namespace reel::experiment
