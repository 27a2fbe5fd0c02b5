#include "signature.hpp"

#include <algorithm>
#include <stdexcept>

#include "arguments.hpp"
#include "module_object.hpp"
#include "numbers.hpp"
#include "optimizer_object.hpp"
#include "reel/core/fail.hpp"
#include "sparse_object.hpp"
#include "table.hpp"

namespace reel::eval {
namespace {

using Test = bool (*)(const Value&);

template <class T>
bool holds(const Value& value) {
  return value.as<T>() != nullptr;
}

bool is_list_of(const Value& value, Test test) {
  return value.sequence() && std::ranges::all_of(value.sequence()->items(), test);
}

/// A tensor that needs a gradient would silently lose it.
bool is_scalar(const Value& value) {
  const auto* x = value.as<Tensor>();
  return x ? x->dim() == 0 && !x->requires_grad() : holds<Scalar>(value);
}

bool is_tensor_or_none(const Value& value) { return holds<Tensor>(value) || value.is_none(); }

bool is_module(const Value& value) { return as_module(value) != nullptr; }

constexpr std::pair<std::string_view, Test> types[] = {
    {"any", [](const Value&) { return true; }},
    {"Tensor", holds<Tensor>},
    {"Tensors", [](const Value& v) { return is_list_of(v, holds<Tensor>); }},
    {"Tensor|Tensors", [](const Value& v) { return holds<Tensor>(v) || is_list_of(v, is_tensor_or_none); }},
    {"Tensor|number", is_operand},
    {"SparseTensor", is_sparse},
    {"number", holds<Scalar>},
    {"numbers", [](const Value& v) { return is_list_of(v, holds<Scalar>); }},
    {"Scalar", is_scalar},
    {"float", is_scalar},
    {"int", is_integer},
    {"ints", [](const Value& v) { return is_integer(v) || is_list_of(v, is_integer); }},
    {"bool", is_bool},
    {"str", [](const Value& v) { return v.string() != nullptr; }},
    {"list", [](const Value& v) { return v.sequence() != nullptr; }},
    {"Size",
     [](const Value& v) {
       return is_list_of(v, is_integer) && v.sequence()->kind() == Sequence::Kind::size;
     }},
    {"return_types", [](const Value& v) { return v.sequence() && !v.sequence()->op().empty(); }},
    {"dtype", [](const Value& v) { return to_dtype(v).has_value(); }},
    {"device",
     [](const Value& v) { return holds<Device>(v) || v.string() || (holds<Scalar>(v) && is_integer(v)); }},
    {"torch.device", holds<Device>},
    {"memory_format", holds<MemoryFormat>},
    {"grad_fn", holds<GradFn>},
    {"Generator", [](const Value& v) { return v.type_name() == "Generator"; }},
    {"Module", is_module},
    {"Modules", [](const Value& v) { return is_list_of(v, is_module); }},
    {"Optimizer", [](const Value& v) { return dynamic_cast<OptimizerObject*>(v.object()) != nullptr; }},
    {"GradScaler", [](const Value& v) { return v.type_name() == "GradScaler"; }},
    {"RemovableHandle", [](const Value& v) { return v.type_name() == "RemovableHandle"; }},
    {"function", [](const Value& v) { return v.type_name() == "function"; }},
};

/// NumPy's spellings, which PyTorch also takes.
constexpr std::pair<std::string_view, std::string_view> keyword_aliases[] = {
    {"axis", "dim"}, {"keepdims", "keepdim"}, {"x", "input"},
    {"a", "input"},  {"x1", "input"},         {"x2", "other"}};

Value read_default(std::string_view written) {
  if (written == "None") return {};
  if (written == "True" || written == "False") return written == "True";
  if (written == "()") return make_tuple({});
  if (written.starts_with('\'')) return std::string(written.substr(1, written.size() - 2));
  if (written.find_first_of(".e") != std::string_view::npos) return read_float(written);
  return read_int(written);
}

bool remove_suffix(std::string_view& word, std::string_view suffix) {
  if (!word.ends_with(suffix)) return false;
  word.remove_suffix(suffix.size());
  return true;
}

Parameter read_parameter(std::string_view written) {
  const std::size_t space = written.find(' ');
  const std::size_t equals = written.find('=');
  Parameter parameter{.name = written.substr(0, equals).substr(space + 1), .type = written.substr(0, space)};
  parameter.is_variadic = remove_suffix(parameter.type, "...");
  parameter.accepts_none = remove_suffix(parameter.type, "?");
  if (equals != std::string_view::npos) parameter.otherwise = read_default(written.substr(equals + 1));
  for (const auto& [type, test] : types) {
    if (type == parameter.type) parameter.accepts = test;
  }
  if (!parameter.accepts) throw std::logic_error(text("unknown type in '{}'", written));
  return parameter;
}

std::string describe(const Value& value) {
  if (const auto* x = value.as<Tensor>()) {
    return text("a {} Tensor of shape {}{}", x->dtype(), x->shape(),
                x->requires_grad() ? " that requires grad" : "");
  }
  const Sequence* list = value.sequence();
  if (!list || list->items().empty()) return value.type_name();
  return text("a {} that starts with {}", value.type_name(), list->items()[0].type_name());
}

}  // namespace

Signature::Signature(std::string_view parameter_list) : written(parameter_list) {
  bool is_keyword_only = false;
  while (!parameter_list.empty()) {
    const std::string_view one = parameter_list.substr(0, parameter_list.find(", "));
    parameter_list.remove_prefix(std::min(one.size() + 2, parameter_list.size()));
    if (one != "*") parameters.push_back(read_parameter(one));
    if (one != "*" && !is_keyword_only) ++positional_count;
    is_keyword_only = is_keyword_only || one == "*" || parameters.back().is_variadic;
  }
}

int Signature::find(std::string_view name) const {
  const auto found = std::ranges::find(parameters, name, &Parameter::name);
  return found == parameters.end() ? -1 : static_cast<int>(found - parameters.begin());
}

std::string Signature::match(const Call& call, Values& values) const {
  values.assign(parameters.size(), {});
  std::vector<bool> is_given(parameters.size());
  for (std::size_t i = 0; i < call.positional.size(); ++i) {
    if (i == positional_count)
      return text("takes at most {} positional arguments, got {}", i, call.positional.size());
    is_given[i] = true;
    const Parameter& parameter = parameters[i];
    const bool is_whole_list =
        i + 1 == call.positional.size() && call.positional[i].sequence() && parameter.type != "any";
    if (parameter.is_variadic && !is_whole_list) {
      values[i] =
          make_tuple({call.positional.begin() + static_cast<std::ptrdiff_t>(i), call.positional.end()});
      break;
    }
    values[i] = call.positional[i];
  }
  for (const auto& [keyword, value] : call.keywords) {
    int i = find(keyword);
    for (const auto& [alias, name] : keyword_aliases) {
      if (i < 0 && alias == keyword) i = find(name);
    }
    if (i < 0 || (parameters[i].is_variadic && parameters[i].type == "any"))
      return text("has no keyword '{}'", keyword);
    if (is_given[i]) return text("got '{}' twice", parameters[i].name);
    is_given[i] = true;
    values[i] = value;
  }
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (!is_given[i]) {
      if (!parameter.otherwise) return text("needs '{}'", parameter.name);
      values[i] = *parameter.otherwise;
    } else if (!(parameter.accepts_none && values[i].is_none()) && !parameter.accepts(values[i])) {
      return text("'{}' must be {}, not {}", parameter.name, parameter.type, describe(values[i]));
    }
  }
  return {};
}

}  // namespace reel::eval
