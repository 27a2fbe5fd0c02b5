#pragma once

#include <functional>

#include "arguments.hpp"
#include "reel/nn/module.hpp"

namespace reel::eval {

/// `torch.nn.Module`. In Python a module may be in any number of variables and containers, while in C++ it
/// has one owner. So the first Sequential that is given a module owns it, and later ones hold a stand-in.
class ModuleObject : public Object {
 public:
  /// A layer or a loss, and the arguments that it was made with.
  ModuleObject(std::unique_ptr<nn::Module> module, const Arguments& arguments);
  /// A Sequential of these modules.
  explicit ModuleObject(const Values& layers);

  nn::Module& module() const { return *module_; }
  /// Visits this module and all below it, each parent first, with the start of its members' names: "1.0.".
  void for_each(const std::function<void(const std::string& prefix, nn::Module&)>& visit,
                const std::string& prefix = {}) const;
  /// Tied weights have their first name.
  StateDict named_parameters() const;

  std::string type_name() const override { return std::string(module_->type_name()); }
  std::string repr() const override;
  std::optional<Value> attribute(const std::string& name) const override;
  bool set_attribute(const std::string& name, const Value& value) override;
  Value contents() const override { return layers_; }
  Value item(const Value& subscript) const override;
  bool is_callable() const override { return true; }
  Value call(const Call& arguments, const Environment& environment) override;

 private:
  /// Keeps a module alive: it holds either the module, or the home of the Sequential that has taken it.
  struct Home {
    std::unique_ptr<nn::Module> module;
    std::shared_ptr<Home> parent;
  };

  std::unique_ptr<nn::Module> hand_to(const std::shared_ptr<Home>& parent);

  std::shared_ptr<Home> home_ = std::make_shared<Home>();
  nn::Module* module_ = nullptr;
  std::vector<std::pair<std::string_view, Value>> settings_;
  Value layers_;  ///< None but for a Sequential
  int height_ = 1;
  std::int64_t total_modules_ = 1;
};

/// Null if the value is something else.
ModuleObject* as_module(const Value& value);

template <std::derived_from<nn::Module> Layer>
Value make_module(const Arguments& arguments, Layer layer) {
  return std::shared_ptr<Object>(new ModuleObject(std::make_unique<Layer>(std::move(layer)), arguments));
}
Value make_sequential(const Values& layers);

}  // namespace reel::eval
