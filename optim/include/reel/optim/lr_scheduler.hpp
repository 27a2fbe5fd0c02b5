#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "reel/optim/optimizer.hpp"

namespace reel::optim {

/// A schedule's setting: one number for all the parameter groups, or one for each.
class PerGroup {
 public:
  PerGroup(double value) : values_{value} {}
  PerGroup(std::vector<double> values) : values_(std::move(values)) {}
  PerGroup(std::initializer_list<double> values) : values_(values) {}

  /// The numbers that it was given.
  const std::vector<double>& values() const { return values_; }
  double operator[](std::size_t group) const { return values_.at(values_.size() == 1 ? 0 : group); }

 private:
  std::vector<double> values_;
};

/// Sets an optimizer's learning rates as training goes on. Making one sets the rates of the first update. The
/// optimizer may be moved, and must outlive the last use. To write one, define `lr_after`.
class LRScheduler {
 public:
  virtual ~LRScheduler() = default;

  /// Sets the rates of the next update. Call it after the optimizer's `step`.
  void step();
  /// How often `step` has been called.
  std::int64_t step_count() const { return step_count_; }
  /// Each group's present rate.
  std::vector<double> get_last_lr() const;

  /// How far the schedule has come, and the rates that the optimizer has now; `data::save` takes it. The
  /// constructor's arguments are not in it.
  StateDict state_dict() const;
  /// Goes on from there, and gives the optimizer those rates. For another type of schedule, or other groups,
  /// it throws an Error that lists all that does not fit, and changes nothing.
  void load_state_dict(const StateDict& saved);

 protected:
  /// Where one group stands.
  struct Position {
    std::int64_t step_count;
    std::size_t group;
    /// The rate that the group had from the user when this schedule first saw it.
    double base_lr;
    /// Its present rate. A schedule that goes on from this combines with others, and with `set_lr`.
    double lr;
    /// Whether this schedule has yet to set the group's rate: at its start, and for a group added since.
    bool is_new;
  };

  /// `name` begins the error messages and marks saved state. `state` has the first values of what `state()`
  /// keeps. A derived constructor ends with `apply`.
  LRScheduler(std::string name, Optimizer& optimizer, NamedNumbers state = {});
  LRScheduler(const LRScheduler&) = default;
  LRScheduler(LRScheduler&&) noexcept = default;
  LRScheduler& operator=(const LRScheduler&) = default;
  LRScheduler& operator=(LRScheduler&&) noexcept = default;

  /// The group's rate for the update that follows `at.step_count` others.
  virtual double lr_after(const Position& at) const = 0;
  /// Gives the optimizer the rates that are due now.
  virtual void apply();

  /// The class's name.
  const std::string& name() const { return name_; }
  /// Throws Error if it is gone.
  Optimizer& optimizer() const;
  /// Numbers that `state_dict` saves.
  NamedNumbers& state() { return state_; }
  const NamedNumbers& state() const { return state_; }
  /// Says that `apply` sets this option of the optimizer too, so that it is saved with the rates.
  void also_drives(std::string option) { driven_.push_back(std::move(option)); }

 private:
  friend class SequentialLR;

  /// The schedules that this one runs.
  virtual std::span<const std::shared_ptr<LRScheduler>> stages() const { return {}; }
  std::vector<double> base_lrs_of_all_groups() const;
  void set_rates(const std::vector<double>& rates) const;
  void load(const StateDict& saved, const std::string& prefix, bool commit, std::vector<std::string>& faults);

  std::string name_;
  std::weak_ptr<Optimizer*> optimizer_;
  std::vector<double> base_lrs_;
  std::vector<std::string> driven_ = {"lr"};
  NamedNumbers state_;
  std::int64_t step_count_ = 0;
};

}  // namespace reel::optim
