#include "parameter_groups.hpp"

#include <algorithm>
#include <set>

#include "config/json_path.hpp"
#include "patterns.hpp"

namespace reel::experiment {
namespace {

optim::NamedNumbers own_options(const Section& group) {
  optim::NamedNumbers options;
  for (const auto& [key, value] : group.members()) {
    if (value.is_null() || key == "params" || key == "max_ndim") continue;
    if (key == "betas") {
      options.set("beta1", value.list()[0].number());
      options.set("beta2", value.list()[1].number());
    } else {
      options.set(
          key, value.kind() == Json::Kind::boolean ? static_cast<double>(value.boolean()) : value.number());
    }
  }
  return options;
}

/// Moves the group's parameters out of `left`. They are known by address, since tied ones have several names.
std::vector<Tensor> take_chosen(const Section& group, const StateDict& state, std::vector<Tensor>& left) {
  std::set<const void*> named;
  for (const std::string& name :
       match_names(group["params"], child_path(group.json_path(), "params"), names_in(state)))
    named.insert(state.at(name).data_ptr());
  const std::int64_t max_ndim = group["max_ndim"].is_null() ? max_rank : group["max_ndim"].integer();
  const auto is_chosen = [&](const Tensor& parameter) {
    return named.contains(parameter.data_ptr()) && parameter.dim() <= max_ndim;
  };
  std::vector<Tensor> chosen;
  std::ranges::copy_if(left, std::back_inserter(chosen), is_chosen);
  std::erase_if(left, is_chosen);
  if (chosen.empty()) {
    throw ConfigError(group.json_path(),
                      "chooses no parameter that an earlier group has not; the first group "
                      "that fits takes a parameter, so reorder them, or remove this one");
  }
  return chosen;
}

}  // namespace

Option groups_option(const std::vector<Option>& optimizer_options) {
  std::vector<Option> options{{"params", patterns_schema(), "*"}, {"max_ndim", schema::count(0)}};
  for (const Option& option : optimizer_options) {
    const Schema::Kind kind = option.schema.kind;
    if (kind == Schema::Kind::number || kind == Schema::Kind::boolean || option.name == "betas")
      options.push_back({option.name, option.schema});
  }
  return {"groups", schema::list(schema::object(options), {})};
}

optim::Params group_parameters(const Section& optimizer, const nn::Module& model) {
  const StateDict state = model.state_dict();
  std::vector<Tensor> left = model.parameters();
  std::vector<optim::ParamGroup> groups(1);
  for (const Section& group : optimizer.sections("groups"))
    groups.push_back({.params = take_chosen(group, state, left), .options = own_options(group)});
  groups[0].params = left;
  for (optim::ParamGroup& group : groups)
    std::erase_if(group.params, [](const Tensor& parameter) { return !parameter.requires_grad(); });
  // The first stays even if empty: schedules and records take its rate for optimizer.lr.
  const auto is_empty = [](const optim::ParamGroup& group) { return group.params.empty(); };
  groups.erase(std::remove_if(groups.begin() + 1, groups.end(), is_empty), groups.end());
  return groups;
}

}  // namespace reel::experiment
