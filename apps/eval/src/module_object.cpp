#include "module_object.hpp"

#include <unordered_set>

#include "reel/core/fail.hpp"
#include "reel/nn/losses.hpp"
#include "reel/nn/sequential.hpp"
#include "signature.hpp"
#include "subscripts.hpp"

namespace reel::eval {
namespace {

constexpr std::int64_t max_modules = 10'000;

/// The arguments that a PyTorch module keeps as they were given, under their own names.
constexpr std::string_view setting_names[] = {
    "in_features",    "out_features",  "in_channels", "out_channels", "num_features",
    "num_embeddings", "embedding_dim", "p",           "eps",          "dim",
    "reduction"};

/// Stands in a Sequential for a module that has its place elsewhere.
class Shared : public nn::Module {
 public:
  explicit Shared(nn::Module& original) : original_(original) {}
  Tensor forward(const Tensor& x) override { return original_.forward(x); }

 private:
  nn::Module& original_;
};

/// Null if there is none. A slot may be empty, as for `bias=False`, and no listing has those.
Tensor* find_slot(nn::Module& module, Tensor& (nn::Module::*get)(std::string_view), const std::string& name) {
  try {
    return &(module.*get)(name);
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

ModuleObject::ModuleObject(std::unique_ptr<nn::Module> module, const Arguments& arguments)
    : module_(module.get()) {
  home_->module = std::move(module);
  for (const std::string_view name : setting_names) {
    if (!arguments.named(name).is_none()) settings_.emplace_back(name, arguments.named(name));
  }
}

ModuleObject::ModuleObject(const Values& layers) : layers_(make_tuple(layers)) {
  for (const Value& layer : layers) {
    height_ = std::max(height_, as_module(layer)->height_ + 1);
    total_modules_ += as_module(layer)->total_modules_;
  }
  if (height_ > max_nesting)
    throw Unsupported(text("modules are nested more than {} levels deep", max_nesting));
  if (total_modules_ > max_modules) fail("a Sequential may hold at most {} modules in all", max_modules);
  auto sequential = std::make_unique<nn::Sequential>();
  for (const Value& layer : layers) sequential->append(as_module(layer)->hand_to(home_));
  module_ = sequential.get();
  home_->module = std::move(sequential);
}

std::unique_ptr<nn::Module> ModuleObject::hand_to(const std::shared_ptr<Home>& parent) {
  if (!home_->module) return std::make_unique<Shared>(*module_);
  home_->parent = parent;
  return std::move(home_->module);
}

void ModuleObject::for_each(const std::function<void(const std::string&, nn::Module&)>& visit,
                            const std::string& prefix) const {
  visit(prefix, *module_);
  if (layers_.is_none()) return;
  int index = 0;
  for (const Value& layer : layers_.sequence()->items())
    as_module(layer)->for_each(visit, text("{}{}.", prefix, index++));
}

StateDict ModuleObject::named_parameters() const {
  StateDict named;
  std::unordered_set<const void*> seen;
  for_each([&](const std::string& prefix, nn::Module& module) {
    if (dynamic_cast<nn::Sequential*>(&module)) return;
    for (const auto& [name, parameter] : module.named_parameters()) {
      if (seen.insert(&parameter.state()).second) named.set(prefix + name, parameter);
    }
  });
  return named;
}

std::string ModuleObject::repr() const {
  if (layers_.is_none() || length_of(layers_) == 0) return to_string(*module_);
  std::string out = "Sequential(";
  int index = 0;
  for (const Value& layer : layers_.sequence()->items()) {
    for (const char letter : text("\n({}): {}", index++, layer.object()->repr())) {
      out += letter;
      if (letter == '\n') out += "  ";
    }
  }
  return out + "\n)";
}

std::optional<Value> ModuleObject::attribute(const std::string& name) const {
  for (const auto& [setting, value] : settings_) {
    if (setting == name) return value;
  }
  if (const Tensor* parameter = find_slot(*module_, &nn::Module::get_parameter, name)) return *parameter;
  if (const Tensor* buffer = find_slot(*module_, &nn::Module::get_buffer, name)) return *buffer;
  return {};
}

bool ModuleObject::set_attribute(const std::string& name, const Value& value) {
  Tensor* const parameter = find_slot(*module_, &nn::Module::get_parameter, name);
  Tensor* const slot = parameter ? parameter : find_slot(*module_, &nn::Module::get_buffer, name);
  if (!slot) return false;
  const auto* x = value.as<Tensor>();
  if (!x && !(value.is_none() && name == "bias"))
    fail("'{}' of {} must be a tensor, not {}", name, type_name(), value.type_name());
  if (x && parameter && !x->is_leaf()) {
    fail("'{}' of {} must be a parameter, and this tensor is the result of an op; wrap it in nn.Parameter",
         name, type_name());
  }
  *slot = x ? *x : Tensor();
  return true;
}

Value ModuleObject::item(const Value& subscript) const {
  if (layers_.is_none()) return Object::item(subscript);
  const Value found = get_item(layers_, subscript);
  return found.sequence() ? make_sequential(found.sequence()->items()) : found;
}

Value ModuleObject::call(const Call& arguments, const Environment& /*environment*/) {
  static const Signature of_layer("Tensor input");
  static const Signature of_loss("Tensor input, Tensor target");
  auto* const loss = dynamic_cast<nn::Loss*>(module_);
  const Signature& signature = loss ? of_loss : of_layer;
  Values values;
  if (const std::string fault = signature.match(arguments, values); !fault.empty())
    fail("{}: {}; it is called with ({})", type_name(), fault, signature.written);
  const Tensor& input = *values[0].as<Tensor>();
  return loss ? (*loss)(input, *values[1].as<Tensor>()) : (*module_)(input);
}

ModuleObject* as_module(const Value& value) { return dynamic_cast<ModuleObject*>(value.object()); }

Value make_sequential(const Values& layers) { return std::shared_ptr<Object>(new ModuleObject(layers)); }

}  // namespace reel::eval
