// The JSON Lines protocol. This is the evaluator's only file that includes nlohmann/json.

#include <cmath>
#include <istream>
#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

#include "interpreter.hpp"
#include "printing.hpp"
#include "reel/core/fail.hpp"

namespace reel::eval {
namespace {

using Json = nlohmann::json;

std::string json_string(const std::string& string) {
  return Json(string).dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string json_number(Scalar number) {
  if (number.dtype() == bool_) return number.to<bool>() ? "true" : "false";
  return std::isfinite(number.to<double>()) ? repr(number) : '"' + repr(number) + '"';
}

void write_tensor(const Tensor& x, std::string& out) {
  // An expanded tensor can have far more elements than memory, and each is copied as 8 bytes.
  check_text_size(8 * static_cast<std::size_t>(std::min<std::int64_t>(x.numel(), std::int64_t{1} << 40)));
  out += text(R"({{"dtype": "{}", "shape": {}, "data": [)", x.dtype(), x.shape());
  const char* separator = "";
  const auto write = [&](Scalar number) {
    out += std::exchange(separator, ", ");
    out += json_number(number);
  };
  if (x.is_floating_point()) {
    for (const double number : x.to_vector<double>()) write(number);
  } else {
    const bool are_bools = x.dtype() == bool_;
    for (const std::int64_t number : x.to_vector<std::int64_t>())
      write(are_bools ? Scalar(number != 0) : number);
  }
  out += "]}";
}

void write_value(const Value& value, std::string& out) {
  check_text_size(out.size());
  if (value.is_none()) {
    out += "null";
  } else if (const auto* number = value.as<Scalar>()) {
    out += json_number(*number);
  } else if (const auto* x = value.as<Tensor>()) {
    write_tensor(*x, out);
  } else if (const auto* dtype = value.as<DType>()) {
    out += json_string(to_string(*dtype));
  } else if (const Sequence* sequence = value.sequence()) {
    out += '[';
    const char* separator = "";
    for (const Value& item : sequence->items()) {
      out += std::exchange(separator, ", ");
      write_value(item, out);
    }
    out += ']';
  } else {
    out += json_string(str(value));
  }
}

using Check = std::optional<inspect::CheckOptions>;
using Findings = std::vector<inspect::Finding>;

std::string refusal(const std::string& message, const char* kind) {
  return text(R"("error": {}, "kind": "{}")", json_string(message), kind);
}

std::string message_of(const inspect::Finding& finding) {
  const std::string module = finding.module.empty() ? "" : text("in module {}, ", finding.module);
  return text("{}{}; remedy: {}", module, finding.what, finding.remedy);
}

/// The whole answer, from the members that it has in any case.
std::string with_findings(const std::string& members, const Check& check, const Findings& findings = {}) {
  if (!check) return '{' + members + '}';
  std::string list;
  for (const inspect::Finding& finding : findings) {
    list += text(R"({}{{"rule": "{}", "line": {}, "message": {}}})", list.empty() ? "" : ", ", finding.rule,
                 finding.line, json_string(message_of(finding)));
  }
  return text(R"({{{}, "findings": [{}]}})", members, list);
}

/// Leaves the findings also if it throws.
Value run_checked(std::string_view source, const Environment& environment, Check check, Findings& findings) {
  std::optional<inspect::Checker> checker;
  if (check) {
    check->on_finding = [&, callers = check->on_finding](const inspect::Finding& finding) {
      findings.push_back(finding);
      if (callers) callers(finding);
    };
    checker.emplace(*check);
  }
  return Interpreter(environment).run(parse(source));
}

std::string answer_request(const std::string& line, const Environment& environment, const Check& check) {
  const Json request = Json::parse(line, nullptr, false);
  const auto program = request.find("program");
  if (program == request.end() || !program->is_string()) {
    return with_findings(
        refusal(R"(a request must be one line of JSON like {"program": "1 + 2"})", "invalid"), check);
  }
  return answer(program->get_ref<const std::string&>(), environment, check);
}

}  // namespace

std::string answer(std::string_view source, const Environment& environment, const Check& check) {
  manual_seed(0);
  Findings findings;
  std::string members = R"("value": )";
  try {
    write_value(run_checked(source, environment, check, findings), members);
  } catch (const Unsupported& error) {
    members = refusal(error.what(), "unsupported");
  } catch (const Error& error) {
    members = refusal(error.what(), "invalid");
  }
  return with_findings(members, check, findings);
}

void serve_jsonl(std::istream& requests, std::ostream& answers, const Environment& environment,
                 const Check& check) {
  for (std::string line; answers && std::getline(requests, line);) {
    if (line.find_first_not_of(" \t\r") == std::string::npos) continue;
    answers << answer_request(line, environment, check) << '\n' << std::flush;
  }
}

}  // namespace reel::eval
