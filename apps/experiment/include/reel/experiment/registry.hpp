#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "reel/experiment/config.hpp"
#include "reel/experiment/dataset.hpp"
#include "reel/experiment/loss.hpp"
#include "reel/experiment/schema.hpp"
#include "reel/nn/module.hpp"
#include "reel/optim/lr_scheduler.hpp"
#include "reel/optim/optimizer.hpp"
#include "reel/optim/reduce_lr_on_plateau.hpp"

namespace reel::experiment {

struct Registry;

/// What a data type's factory is told.
struct DataContext {
  /// For splits and generated data; `data.seed` seeds it.
  Generator& generator;
  /// That of the config's loss, if it names one.
  std::optional<Task> task = {};
};

/// What a layer's place in the model says about it.
struct LayerContext {
  /// For a container to make its layers with.
  const Registry* registry = nullptr;
  /// What the whole model takes.
  const InputFormat* model_input = nullptr;
  /// Of the layer's input. The first size is that of the smallest training batch.
  Shape input_shape;
  /// Whether that input is the data's tokens.
  bool gets_tokens = false;
  /// Only for a layer whose width is settled by what follows, as the data settles the last one's: the
  /// `out_features` that it needs for an input of some shape.
  std::function<std::int64_t(const Shape&)> out_features = {};

  /// The input's shape without the batch.
  Shape sample_shape() const { return input_shape.slice(1, input_shape.size()); }
};

/// What moves the learning rate. Either part may be null.
struct Schedule {
  std::unique_ptr<optim::LRScheduler> each_step = {};
  std::unique_ptr<optim::ReduceLROnPlateau> each_validation = {};
  /// The validation metric that the second is given.
  std::string metric = "loss";
};

/// The types that one part of a config can name, each with its options and its factory.
template <class Signature>
class TypeTable {
 public:
  using Factory = std::function<Signature>;

  /// Adds a type, or replaces the one of that name.
  void add(Type type, Factory factory) {
    std::erase_if(types_, [&](const Type& old) { return old.name == type.name; });
    factories_[type.name] = std::move(factory);
    types_.push_back(std::move(type));
  }
  /// The rows, without their factories.
  const std::vector<Type>& types() const { return types_; }
  /// Calls the factory of the section's "type".
  template <class... Arguments>
  auto make(const Section& section, Arguments&&... arguments) const {
    return factories_.at(section["type"].string())(section, std::forward<Arguments>(arguments)...);
  }

 private:
  std::vector<Type> types_;
  std::map<std::string, Factory> factories_;
};

/// A loss also says how the targets are read, which must be known before the model is built.
class LossTable : private TypeTable<Loss(const Section&, const LossContext&)> {
 public:
  /// Adds a loss, with the task that it serves.
  void add(Type type, Task task, Factory factory) {
    tasks_[type.name] = task;
    TypeTable::add(std::move(type), std::move(factory));
  }
  /// The task that a loss was added with.
  Task task(const Section& section) const { return tasks_.at(section["type"].string()); }
  using TypeTable::make;
  using TypeTable::types;

 private:
  std::map<std::string, Task> tasks_;
};

/// All that a config can name.
struct Registry {
  TypeTable<Dataset(const Section&, const DataContext&)> data;
  TypeTable<std::unique_ptr<nn::Module>(const Section&, const LayerContext&)> layers;
  LossTable losses;
  TypeTable<std::unique_ptr<optim::Optimizer>(const Section&, const optim::Params&)> optimizers;
  TypeTable<Schedule(const Section&, optim::Optimizer&, std::int64_t steps)> schedules;

  /// With reel's own types.
  static Registry built_in();
  /// Of a whole config.
  Schema config_schema() const;
};

}  // namespace reel::experiment
