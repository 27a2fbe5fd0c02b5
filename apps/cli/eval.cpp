#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iostream>

#include "commands.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"
#include "reel/eval/explain.hpp"
#include "reel/eval/session.hpp"

namespace reel::cli {
namespace {

/// One byte more than a program may have, so that an endless stream is refused too.
std::string read_program(std::istream& in, const std::string& name) {
  std::string source(eval::max_program_bytes + 1, '\0');
  in.read(source.data(), std::ssize(source));
  if (in.bad() || (in.fail() && !in.eof())) fail("cannot read {}", name);
  source.resize(in.gcount());
  return source;
}

bool looks_like_file(const std::string& program) {
  return program.find_first_of("#\n") == std::string::npos &&
         (program.ends_with(".py") || program.ends_with(".txt") || program.ends_with(".reel"));
}

std::string source_of(const std::string& program) {
  if (program == "-") return read_program(std::cin, "standard input");
  std::error_code ignored;
  const auto status = std::filesystem::status(program, ignored);
  if (exists(status) && !is_directory(status)) {
    std::ifstream file(program, std::ios::binary);
    return read_program(file, "'" + program + "'");
  }
  if (is_directory(status) && program.find('/') != std::string::npos)
    fail("'{}' is a folder, not a program", program);
  if (looks_like_file(program)) fail("there is no file '{}'", program);
  return program;
}

bool is_one_file(const std::string& a, const std::string& b) {
  std::error_code ignored;
  return std::filesystem::equivalent(a, b, ignored) ||
         std::filesystem::path(a).lexically_normal() == std::filesystem::path(b).lexically_normal();
}

void check_destinations(const ExplainArguments& arguments) {
  for (const auto& file : {arguments.html, arguments.dot}) {
    if (file && is_one_file(*file, arguments.program))
      fail("'{}' is the program itself; write to another file", *file);
  }
  if (arguments.html && arguments.dot && is_one_file(*arguments.html, *arguments.dot))
    fail("--html and --dot both name '{}'; give each its own file", *arguments.html);
}

}  // namespace

std::string explain(const ExplainArguments& arguments) {
  return blame_input([&] {
    check_destinations(arguments);
    const inspect::Explanation explanation =
        eval::explain_program(source_of(arguments.program), {&std::cout, usable_device(arguments.device)},
                              {.max_nodes = arguments.max_nodes});
    if (arguments.html) data::write_text(*arguments.html, explanation.html());
    if (arguments.dot) data::write_text(*arguments.dot, explanation.dot());
    return explanation.text();
  });
}

bool eval(const EvalArguments& arguments) {
  try {
    // With --jsonl, standard output holds only the answers.
    const eval::Environment environment{arguments.jsonl ? &std::cerr : &std::cout,
                                        usable_device(arguments.device)};
    std::optional<inspect::CheckOptions> check;
    if (arguments.check.is_on) check = {.off = arguments.check.off};
    std::optional<inspect::Checker> checker;
    if (check && !arguments.jsonl) checker.emplace(*check);  // else each answer has its own
    if (arguments.program && arguments.jsonl) {
      std::cout << answer(source_of(*arguments.program), environment, check) << '\n';
    } else if (arguments.program) {
      run_program(source_of(*arguments.program), environment);
    } else if (arguments.jsonl) {
      serve_jsonl(std::cin, std::cout, environment, check);
    } else {
      const bool is_interactive = ::isatty(STDIN_FILENO) != 0;
      return run_calculator(std::cin, std::cerr, environment, is_interactive) || is_interactive;
    }
    return true;
  } catch (const Error& error) {
    throw BadInput(error.what());
  }
}

}  // namespace reel::cli
