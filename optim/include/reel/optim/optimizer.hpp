#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reel/autograd/state_dict.hpp"
#include "reel/autograd/tensor.hpp"
#include "reel/optim/param_group.hpp"

namespace reel::optim {

/// Clears the gradients, computes the loss, runs backward, and returns the loss.
using Closure = std::function<Tensor()>;

/// Moves parameters against their gradients. To write one, define `update`. Optimizers move and do not copy.
class Optimizer {
 public:
  Optimizer(const Optimizer&) = delete;
  Optimizer& operator=(const Optimizer&) = delete;
  virtual ~Optimizer();

  /// Makes each parameter's gradient undefined, or else fills it with zeros.
  void zero_grad(bool set_to_none = true, Site site = {});
  /// Updates each parameter that requires grad and has one. The others, and their state, stay as they are.
  void step(Site site = {});
  /// Calls the closure with recording on, steps, and returns the loss from before the step.
  Tensor step(const Closure& closure, Site site = {});
  /// `step`, but no parameter or state moves if `skip`, of one element, is not 0. SGD, Adam, AdamW and
  /// RMSprop decide that on the device; for the others the host reads it.
  void step_unless(const Tensor& skip, Site site = {});
  /// Whether it can only step with a closure, as LBFGS.
  virtual bool needs_closure() const { return false; }

  /// "Adam"
  const std::string& name() const { return name_; }
  /// A group's learning rate for the next step.
  double lr(std::size_t group = 0) const { return option("lr", group); }
  /// Gives all groups this rate, or one group. Throws Error for a rate that is negative or not finite.
  void set_lr(double lr) { set_option("lr", lr); }
  void set_lr(double lr, std::size_t group) { set_option("lr", lr, group); }

  // The same for any option, by the name that it has in ParamGroup::options.
  bool has_option(std::string_view name) const { return defaults_.contains(name); }
  double option(std::string_view name, std::size_t group = 0) const;
  void set_option(std::string_view name, double value);
  void set_option(std::string_view name, double value, std::size_t group);

  /// Adds a group, whose parameters must be in no other, and returns its number.
  std::size_t add_param_group(const ParamGroup& group);
  /// The number of parameter groups.
  std::size_t group_count() const;
  /// In the order in which they were given, each once.
  const std::vector<Tensor>& parameters() const { return parameters_; }
  std::span<const Tensor> parameters(std::size_t group) const;

  /// A copy of the groups' options and of all that is kept from step to step, which `data::save` takes.
  StateDict state_dict() const;
  /// Takes the options and the state of an optimizer of the same type, groups and shapes. Else it throws an
  /// Error that lists all that does not fit, and changes nothing.
  void load_state_dict(const StateDict& saved);

 protected:
  /// One group's share of a step.
  struct Update {
    std::span<const std::size_t> indices;  ///< into `parameters()`, of those that are to move
    double lr;
    const NamedNumbers& options;  ///< the group's
    Site site;                    ///< where `step` was called
    const Closure* closure;       ///< null unless `step` was given one
    Tensor loss;                  ///< what the closure returned just now
    Tensor skip;                  ///< see `skips_on_device`
  };

  /// Throws Error for options that are out of range, with `name` at the start of its message.
  using OptionCheck = void (*)(std::string_view name, const NamedNumbers& options);

  /// `name` begins the error messages and marks saved state. There must be a parameter, and each must be a
  /// leaf. `defaults` lists all the options, "lr" among them. `check` sees each group's whenever they change.
  Optimizer(std::string name, const Params& params, NamedNumbers defaults, OptionCheck check = nullptr);
  /// For an optimizer whose one option is the learning rate.
  Optimizer(std::string name, const Params& params, double lr);
  Optimizer(Optimizer&& other) noexcept;
  Optimizer& operator=(Optimizer&& other) noexcept;

  /// Changes the parameters in place. `step` calls it once for each group, under NoGrad.
  virtual void update(const Update& work) = 0;
  /// A tensor that is kept for parameter number `index` from step to step, and saved by `state_dict`;
  /// undefined until it is assigned.
  Tensor& state(std::size_t index, std::string_view key);

  /// Whether `update` itself honours `Update::skip`, which is then a 0-d float32 or undefined. A
  /// parameter's state whose "step" is still 0 then counts as none, having been made by a skipped step.
  virtual bool skips_on_device() const { return false; }
  /// Whether there may be more than one group.
  virtual bool takes_groups() const { return true; }
  /// What keeps `saved`, by key, from being the state of parameter number `index`; nothing when it is sound.
  /// It is not asked about a parameter that has no state.
  virtual std::vector<std::string> state_faults(std::size_t index, const StateDict& saved) const;

 private:
  friend class LRScheduler;
  struct Group;
  struct State;

  void check_group(std::size_t group) const;
  void check_options(const NamedNumbers& options) const;
  NamedNumbers changed(NamedNumbers options, std::string_view name, double value) const;
  void add_group(const ParamGroup& given);
  void choose_parameters();
  void run_step(const Closure* closure, const Tensor& loss, const Tensor& skip, Site site);

  std::string name_;
  NamedNumbers defaults_;
  OptionCheck check_ = nullptr;
  std::vector<Tensor> parameters_;
  std::vector<Group> groups_;
  std::vector<State> states_;
  std::shared_ptr<Optimizer*> address_ = std::make_shared<Optimizer*>(this);  // lets schedulers follow a move
};

}  // namespace reel::optim
