#include "table.hpp"

#include <algorithm>
#include <map>

#include "signature.hpp"
#include "sparse_object.hpp"
#include "table/binding.hpp"

namespace reel::eval {
namespace {

struct Overload {
  Signature signature;
  Value (*run)(const Arguments&);
};
using Overloads = std::vector<const Overload*>;
using Table = std::multimap<std::string, Overload, std::less<>>;

Table read_table() {
  Table table;
  for (const std::span<const Binding> topic :
       {activation_bindings(), autocast_bindings(),    autograd_bindings(),  creation_bindings(),
        cuda_bindings(),       elementwise_bindings(), image_bindings(),     init_bindings(),
        layer_bindings(),      loss_bindings(),        module_bindings(),    nn_activation_bindings(),
        nn_layer_bindings(),   nn_loss_bindings(),     optimizer_bindings(), python_bindings(),
        reduction_bindings(),  shape_bindings(),       tensor_bindings(),    transformer_bindings(),
        sparse_bindings()}) {
    for (const Binding& binding : topic) {
      const std::size_t open = binding.declaration.find('(');
      const Signature signature(binding.declaration.substr(open + 1, binding.declaration.size() - open - 2));
      for (std::string_view names = binding.declaration.substr(0, open); !names.empty();) {
        const std::string_view name = names.substr(0, names.find(' '));
        table.emplace(name, Overload{signature, binding.run});
        names.remove_prefix(std::min(name.size() + 1, names.size()));
      }
    }
  }
  return table;
}

/// In the order of the keys, and then of the table. With an owner, only those that take it first.
Overloads find_overloads(std::initializer_list<std::string> keys, const Value* owner = nullptr) {
  static const Table table = read_table();
  Overloads found;
  for (const std::string& key : keys) {
    for (auto [entry, end] = table.equal_range(key); entry != end; ++entry) {
      const std::vector<Parameter>& parameters = entry->second.signature.parameters;
      if (!owner || (!parameters.empty() && parameters[0].accepts(*owner))) found.push_back(&entry->second);
    }
  }
  return found;
}

/// Runs the first overload that the arguments fit.
Value dispatch(const std::string& name, const Overloads& overloads, const Call& call,
               const Environment& environment) {
  std::string faults;
  for (const Overload* overload : overloads) {
    Values values;
    const std::string fault = overload->signature.match(call, values);
    if (fault.empty()) return overload->run(Arguments(overload->signature, std::move(values), environment));
    if (overloads.size() == 1)
      fail("{0}: {1}; its signature is {0}({2})", name, fault, overload->signature.written);
    faults += text("\n  {}({}): {}", name, overload->signature.written, fault);
  }
  fail("{}: no signature fits the arguments:{}", name, faults);
}

class Function : public Object {
 public:
  Function(std::string name, Overloads overloads, std::optional<Value> owner)
      : name_(std::move(name)), overloads_(std::move(overloads)), owner_(std::move(owner)) {}

  const std::string& name() const { return name_; }
  std::string type_name() const override { return owner_ ? "method" : "function"; }
  std::string repr() const override { return text("<built-in {} {}>", type_name(), name_); }
  bool is_callable() const override { return true; }

  Value call(const Call& arguments, const Environment& environment) override {
    Call whole = arguments;
    if (owner_) whole.positional.insert(whole.positional.begin(), *owner_);
    return dispatch(name_, overloads_, whole, environment);
  }

 private:
  std::string name_;
  Overloads overloads_;
  std::optional<Value> owner_;
};

std::optional<Value> make_function(const std::string& name, const Overloads& overloads,
                                   const std::optional<Value>& owner = {}) {
  if (overloads.empty()) return {};
  return Value(std::shared_ptr<Object>(new Function(name, overloads, owner)));
}

struct ModuleName {
  std::string_view path;
  /// What its members' names start with in the table. Most share PyTorch's one set of names.
  std::string_view prefix = {};
};

constexpr ModuleName modules[] = {{"torch"},
                                  {"torch.autograd"},
                                  {"torch.autograd.functional"},
                                  {"torch.nn"},
                                  {"torch.nn.functional"},
                                  {"torch.nn.init", "init."},
                                  {"torch.nn.parameter"},
                                  {"torch.nn.utils"},
                                  {"torch.optim"},
                                  {"torch.F"},
                                  {"torch.random"},
                                  {"torch.special"},
                                  {"torch.utils"},
                                  {"torch.utils.checkpoint"},
                                  {"torch.linalg", "linalg."},
                                  {"torch.sparse", "sparse."},
                                  {"torch.amp", "amp."},
                                  {"torch.cpu", "cpu."},
                                  {"torch.cpu.amp", "cpu.amp."},
                                  {"torch.cuda", "cuda."},
                                  {"torch.cuda.amp", "cuda.amp."},
                                  {"math", "math."}};

std::optional<Value> find_module(const std::string& path);

class Module : public Object {
 public:
  explicit Module(ModuleName name) : name_(name) {}

  std::string type_name() const override {
    return text("module '{}'", name_.path == "torch.F" ? "F" : name_.path);
  }

  std::optional<Value> attribute(const std::string& name) const override {
    if (auto inner = find_module(text("{}.{}", name_.path, name))) return inner;
    const std::string key = std::string(name_.prefix) + name;
    if (auto constant = find_constant(key)) return constant;
    return make_function(name, find_overloads({key}));
  }

 private:
  ModuleName name_;
};

std::optional<Value> find_module(const std::string& path) {
  const auto* found = std::ranges::find(modules, path, &ModuleName::path);
  if (found == std::end(modules)) return {};
  return Value(std::shared_ptr<Object>(new Module(*found)));
}

}  // namespace

std::optional<Value> find_global(const std::string& name) {
  if (auto function = make_function(name, find_overloads({"python." + name, name}))) return function;
  if (auto constant = find_constant(name)) return constant;
  if (auto found = find_module(name)) return found;
  if (auto found = find_module("torch." + name)) return found;
  if (name == "init") return find_module("torch.nn.init");
  return make_function(name, find_overloads({"method." + name}));
}

Value get_attribute(const Value& owner, const std::string& name, const Environment& environment) {
  if (owner.object()) {
    if (const auto own = owner.object()->attribute(name)) return *own;
  }
  if (const Overloads getters = find_overloads({"get." + name}, &owner); !getters.empty()) {
    return dispatch(name, getters, {.positional = {owner}}, environment);
  }
  Overloads methods = find_overloads({"method." + name}, &owner);
  if (methods.empty() && owner.as<Tensor>()) methods = find_overloads({name}, &owner);
  if (const auto method = make_function(name, methods, owner)) return *method;
  const std::string message = text("{} has no attribute '{}'", owner.type_name(), name);
  if (owner.is_none()) throw Error(message);
  throw Unsupported(message + " in reel eval");
}

void set_attribute(const Value& owner, const std::string& name, const Value& value,
                   const Environment& environment) {
  if (owner.object() && owner.object()->set_attribute(name, value)) return;
  const Overloads setters = find_overloads({"set." + name}, &owner);
  if (setters.empty())
    throw Unsupported(text("assigning to '{}' of {} is not supported", name, owner.type_name()));
  dispatch(name, setters, {.positional = {owner, value}}, environment);
}

std::optional<DType> to_dtype(const Value& value) {
  if (const auto* dtype = value.as<DType>()) return *dtype;
  const auto* function = dynamic_cast<const Function*>(value.object());
  if (!function || function->type_name() != "function") return {};
  if (function->name() == "float") return float64;
  if (function->name() == "int") return int64;
  if (function->name() == "bool") return bool_;
  return {};
}

}  // namespace reel::eval
