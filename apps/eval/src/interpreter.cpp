#include "interpreter.hpp"

#include <ostream>

#include "module_object.hpp"
#include "operators.hpp"
#include "printing.hpp"
#include "reel/core/cuda_runtime.hpp"
#include "reel/core/fail.hpp"
#include "reel/inspect/label.hpp"
#include "reel/inspect/script.hpp"
#include "subscripts.hpp"
#include "table.hpp"

namespace reel::eval {
namespace {

using Kind = Expression::Kind;

/// The contexts of one `with`. They end in the opposite order to that in which they began.
struct Scopes {
  Scopes() = default;
  Scopes(const Scopes&) = delete;
  Scopes& operator=(const Scopes&) = delete;
  ~Scopes() {
    while (!open.empty()) open.pop_back();
  }
  std::vector<std::shared_ptr<void>> open;
};

bool is_callable(const Value& value) { return value.object() && value.object()->is_callable(); }

/// Lets what watches the program speak of its tensors as the program does.
void label(const std::string& name, const Value& value) {
  if (const auto* x = value.as<Tensor>()) inspect::label(name, *x);
  if (const ModuleObject* module = as_module(value)) {
    for (const auto& [path, parameter] : module->named_parameters())
      inspect::label(name + '.' + path, parameter);
  }
}

/// `model` in `model[0].weight`
const Expression& root_of(const Expression& target) {
  const bool is_part = target.kind == Kind::attribute || target.kind == Kind::subscript;
  return is_part ? root_of(target.parts[0]) : target;
}

}  // namespace

Value Interpreter::run(const Program& program) {
  try {
    return run_block(program);
  } catch (const Unsupported& error) {
    throw Unsupported(text("line {}: {}", line_, error.what()));
  } catch (const Error& error) {
    fail("line {}: {}", line_, inspect::citing_script_line(error.what(), 0));
  } catch (const std::bad_alloc&) {
    fail("line {}: out of memory", line_);
  }
}

void Interpreter::run_and_show(const Program& program) {
  const Value value = run(program);
  if (value.is_none()) return;
  *environment_.out << repr(value) << '\n';
  variables_["_"] = value;
}

Value Interpreter::variable(const std::string& name) const {
  const auto found = variables_.find(name);
  return found == variables_.end() ? Value() : found->second;
}

void run_program(std::string_view source, const Environment& environment) {
  Interpreter(environment).run_and_show(parse(source));
}

Value Interpreter::run_block(const Program& block) {
  Value last;
  for (const Statement& statement : block) {
    line_ = statement.line;
    inspect::at_script_line(line_);
    // A GPU reports a bad index late. It belongs to this line, and comes before what may have followed from
    // it.
    try {
      last = execute(statement);
    } catch (...) {
      detail::report_cuda_faults();
      throw;
    }
    detail::report_cuda_faults();
  }
  return last;
}

Value Interpreter::execute(const Statement& statement) {
  const std::vector<Expression>& expressions = statement.expressions;
  switch (statement.kind) {
    case Statement::Kind::expression: return evaluate(expressions[0]);
    case Statement::Kind::with: return execute_with(statement);
    case Statement::Kind::augmented: execute_augmented(statement); break;
    case Statement::Kind::assignment: {
      const Value value = evaluate(expressions.back());
      for (std::size_t i = 0; i + 1 < expressions.size(); ++i) assign(expressions[i], value);
      break;
    }
    case Statement::Kind::assertion:
      if (is_true(evaluate(expressions[0]))) break;
      fail("assertion failed{}", expressions.size() > 1 ? ": " + str(evaluate(expressions[1])) : "");
  }
  return {};
}

Value Interpreter::execute_with(const Statement& with) {
  Scopes scopes;
  for (const Expression& expression : with.expressions) {
    const Value context = evaluate(expression);
    scopes.open.push_back(context.object() ? context.object()->enter() : nullptr);
    if (!scopes.open.back())
      fail("'with' takes a context such as torch.no_grad(), not {}", context.type_name());
  }
  return run_block(with.body);
}

void Interpreter::execute_augmented(const Statement& statement) {
  const Expression& target = statement.expressions[0];
  const auto updated = [&](const Value& old) {
    return apply_augmented(old, statement.operation, evaluate(statement.expressions[1]));
  };
  if (target.kind == Kind::name) return assign(target, updated(look_up(target.text)));
  const Value owner = evaluate(target.parts[0]);
  if (target.kind == Kind::subscript) {
    const Value subscript = evaluate(target.parts[1]);
    return set_item(owner, subscript, updated(get_item(owner, subscript)));
  }
  const Value old = get_attribute(owner, target.text, environment_);
  const Value result = updated(old);
  // `x.grad` and `x.data` have been changed in place, so there is nothing to put back.
  if (!is_true(apply_comparison(result, "is", old))) set_attribute(owner, target.text, result, environment_);
}

void Interpreter::assign(const Expression& target, const Value& value) {
  if (target.kind == Kind::name) {
    variables_[target.text] = value;
    label(target.text, value);
  } else if (target.kind == Kind::attribute) {
    set_attribute(evaluate(target.parts[0]), target.text, value, environment_);
    // A module may have been given a new parameter.
    const Expression& root = root_of(target);
    if (root.kind == Kind::name && as_module(variable(root.text))) label(root.text, variable(root.text));
  } else if (target.kind == Kind::subscript) {
    const Value owner = evaluate(target.parts[0]);
    set_item(owner, evaluate(target.parts[1]), value);
  } else {
    if (length_of(value) != std::ssize(target.parts)) {
      fail("cannot unpack {} values into {} names", length_of(value), target.parts.size());
    }
    const Values items = items_of(value);
    for (std::size_t i = 0; i < items.size(); ++i) assign(target.parts[i], items[i]);
  }
}

Value Interpreter::evaluate(const Expression& expression) {
  const std::vector<Expression>& parts = expression.parts;
  switch (expression.kind) {
    case Kind::none: return {};
    case Kind::ellipsis: return ellipsis;
    case Kind::number: return expression.number;
    case Kind::name: return look_up(expression.text);
    case Kind::list:
    case Kind::tuple: return evaluate_sequence(expression);
    case Kind::attribute: return get_attribute(evaluate(parts[0]), expression.text, environment_);
    case Kind::call: return evaluate_call(expression);
    case Kind::comparisons: return evaluate_comparisons(expression);
    case Kind::conditional: return evaluate(parts[is_true(evaluate(parts[1])) ? 0 : 2]);
    case Kind::joined: return evaluate_text(expression);
    case Kind::starred: throw Unsupported("'*' can unpack only into a call, a list or a tuple");
    default: return evaluate_operation(expression);
  }
}

Value Interpreter::evaluate_operation(const Expression& operation) {
  Value first = evaluate(operation.parts[0]);
  if (operation.kind == Kind::unary) return apply_unary(operation.text, first);
  if (operation.kind == Kind::logical && is_true(first) == (operation.text == "or")) return first;
  Value second = evaluate(operation.parts[1]);
  switch (operation.kind) {
    case Kind::logical: return second;
    case Kind::subscript: return get_item(first, second);
    case Kind::slice: return make_slice(first, second, evaluate(operation.parts[2]));
    default: return apply_binary(first, operation.text, second);
  }
}

Value Interpreter::look_up(const std::string& name) const {
  if (const auto variable = variables_.find(name); variable != variables_.end()) return variable->second;
  if (const std::optional<Value> global = find_global(name)) return *global;
  throw Unsupported(text("unknown name '{}'", name));
}

void Interpreter::append(const Expression& item, Values& items) {
  if (item.kind != Kind::starred) return items.push_back(evaluate(item));
  const Values more = items_of(evaluate(item.parts[0]));
  check_items(std::ssize(items) + std::ssize(more));
  items.insert(items.end(), more.begin(), more.end());
}

Value Interpreter::evaluate_sequence(const Expression& sequence) {
  Values items;
  items.reserve(sequence.parts.size());
  for (const Expression& part : sequence.parts) append(part, items);
  return sequence.kind == Kind::list ? make_list(std::move(items)) : make_tuple(std::move(items));
}

Value Interpreter::evaluate_call(const Expression& call) {
  const Expression& callee = call.parts[0];
  Value function = evaluate(callee);
  // With `torch.` left out, `mean = mean(x)` must not hide the function.
  if (!is_callable(function) && callee.kind == Kind::name)
    function = find_global(callee.text).value_or(function);
  if (!is_callable(function)) fail("{} cannot be called", function.type_name());
  Call arguments;
  for (const Expression& part : std::span(call.parts).subspan(1)) {
    if (part.kind == Kind::keyword) {
      arguments.keywords.emplace_back(part.text, evaluate(part.parts[0]));
    } else {
      append(part, arguments.positional);
    }
  }
  return function.object()->call(arguments, environment_);
}

Value Interpreter::evaluate_comparisons(const Expression& chain) {
  Value left = evaluate(chain.parts[0]);
  Value outcome = true;
  for (const Expression& link : std::span(chain.parts).subspan(1)) {
    if (!is_true(outcome)) break;
    const Value right = evaluate(link.parts[0]);
    outcome = apply_comparison(left, link.text, right);
    left = right;
  }
  return outcome;
}

Value Interpreter::evaluate_text(const Expression& joined) {
  std::string whole;
  for (const Expression& part : joined.parts) {
    if (part.kind == Kind::string) {
      whole += part.text;
    } else {
      const Value value = evaluate(part.parts[0]);
      whole += formatted(part.kind == Kind::repr_field ? Value(repr(value)) : value, part.text);
    }
    check_items(std::ssize(whole));
  }
  return whole;
}

}  // namespace reel::eval
