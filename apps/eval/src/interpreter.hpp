#pragma once

#include <map>

#include "reel/autograd/modes.hpp"
#include "value.hpp"

namespace reel::eval {

/// Runs statements, and keeps their variables.
class Interpreter {
 public:
  explicit Interpreter(const Environment& environment) : environment_(environment) {}

  /// The last statement's value; None unless that is an expression. An error's message starts with its line.
  Value run(const Program& program);
  /// Runs it, and prints that value unless it is None.
  void run_and_show(const Program& program);
  /// None if the program has not set it.
  Value variable(const std::string& name) const;

 private:
  Value run_block(const Program& block);
  Value execute(const Statement& statement);
  Value execute_with(const Statement& with);
  void execute_augmented(const Statement& statement);
  void assign(const Expression& target, const Value& value);

  Value evaluate(const Expression& expression);
  Value look_up(const std::string& name) const;
  void append(const Expression& item, Values& items);
  Value evaluate_sequence(const Expression& sequence);
  Value evaluate_call(const Expression& call);
  Value evaluate_comparisons(const Expression& chain);
  Value evaluate_text(const Expression& joined);
  Value evaluate_operation(const Expression& operation);

  /// What `set_grad_enabled` does ends with the program.
  GradMode grad_mode_{is_grad_enabled()};
  Environment environment_;
  std::map<std::string, Value, std::less<>> variables_;
  /// Of the statement that is running.
  int line_ = 0;
};

}  // namespace reel::eval
