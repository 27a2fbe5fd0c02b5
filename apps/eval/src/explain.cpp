#include "reel/eval/explain.hpp"

#include <ostream>
#include <utility>

#include "interpreter.hpp"
#include "reel/core/fail.hpp"
#include "reel/inspect/explain_script.hpp"

namespace reel::eval {
namespace {

/// The variable that the program's last statement assigns; else empty.
std::string last_assigned(const Program& program) {
  if (program.empty()) return {};
  const Statement& last = program.back();
  if (last.kind == Statement::Kind::with) return last_assigned(last.body);
  const bool assigns = last.kind == Statement::Kind::assignment || last.kind == Statement::Kind::augmented;
  return assigns && last.expressions[0].kind == Expression::Kind::name ? last.expressions[0].text : "";
}

}  // namespace

inspect::Explanation explain_program(std::string_view source, const Environment& environment,
                                     const inspect::ExplainOptions& options) {
  const Program program = parse(source);
  std::ostream nowhere(nullptr);
  std::ostream* out = environment.out;  // only the first run prints
  std::string last_value;
  const auto run = [&] {
    manual_seed(0);
    Interpreter interpreter({std::exchange(out, &nowhere), environment.device});
    Value value = interpreter.run(program);
    if (value.is_none()) value = interpreter.variable(last_assigned(program));
    last_value = value.is_none() ? "None" : text("of type {}", value.type_name());
    return value.as<Tensor>() ? *value.as<Tensor>() : Tensor();
  };
  return inspect::explain_script(run, source, last_value, options);
}

}  // namespace reel::eval
