// The JSON Lines protocol and the calculator.

#include "reel/eval/session.hpp"

#include <doctest/doctest.h>

#include <sstream>

namespace reel::eval {
namespace {

std::string served(const std::string& requests) {
  std::istringstream in(requests);
  std::ostringstream out;
  std::ostringstream printed;
  serve_jsonl(in, out, {&printed});
  return out.str();
}

std::string answered(const std::string& source) {
  std::ostringstream printed;
  return answer(source, {&printed});
}

/// Values and errors, in one text.
std::string calculated(const std::string& lines, bool is_interactive = false) {
  std::istringstream in(lines);
  std::ostringstream out;
  const bool succeeded = run_calculator(in, out, {&out}, is_interactive);
  CHECK_EQ(succeeded, out.str().find("error: ") == std::string::npos);
  return out.str();
}

TEST_CASE("each kind of value has its JSON") {
  CHECK_EQ(answered("tensor([[1.5, float('nan'), -float('inf')]])"),
           R"({"value": {"dtype": "float32", "shape": [1, 3], "data": [1.5, "nan", "-inf"]}})");
  CHECK_EQ(answered("tensor(2 ** 62 + 1)"),
           R"({"value": {"dtype": "int64", "shape": [], "data": [4611686018427387905]}})");
  CHECK_EQ(answered("print(1); [True, None, 2.0, ones(2).shape, torch.long, 'a\"']"),
           R"({"value": [true, null, 2.0, [2], "int64", "a\""]})");
  CHECK_EQ(answered("x = 1"), R"({"value": null})");
  CHECK_EQ(answered("rand(2)"), answered("rand(2)"));
}

TEST_CASE("with a check, every answer has the findings of its own program") {
  std::istringstream in(R"json({"program": "x = ones(2, 2)\n(x - x.sum(1)).shape"}
{"program": "zeros(1).log(); 1 / 0"}
{"program": "(tensor(1e6).half() > 0).item()"}
nonsense
)json");
  std::ostringstream out;
  serve_jsonl(in, out, {&out}, inspect::CheckOptions{.off = {"lossy-cast"}});
  std::istringstream answers(out.str());
  std::string lines[4];
  for (std::string& line : lines) std::getline(answers, line);
  CHECK(lines[0].starts_with(
      R"({"value": [2, 2], "findings": [{"rule": "reduced-axis-broadcast", "line": 2, "message": "sum over)"));
  CHECK(lines[0].find("keepdim=True") != std::string::npos);
  CHECK(lines[1].find(R"("kind": "invalid", "findings": [{"rule": "non-finite", "line": 1,)") !=
        std::string::npos);
  CHECK_EQ(lines[2], R"({"value": true, "findings": []})");
  CHECK(lines[3].ends_with(R"("kind": "invalid", "findings": []})"));
}

TEST_CASE("a refusal says whether the program is wrong or beyond the language") {
  for (const char* source : {"ones(2) + ones(3)", "ones('a')", "1 / 0", "[1][1]", "ones(1).expand(10**12)"}) {
    CHECK_MESSAGE(answered(source).ends_with(R"("kind": "invalid"})"), source);
  }
  for (const char* source : {"nothing", "F.nothing(1)", "ones(1).nothing", "1 +", "while 1: pass", "\xC3("}) {
    CHECK_MESSAGE(answered(source).ends_with(R"("kind": "unsupported"})"), source);
  }
}

TEST_CASE("each request gets one line, and starts with no variables") {
  CHECK_EQ(served("{\"program\": \"x = 2\\nx\"}\r\n\n{\"program\": \"x\"}"),
           "{\"value\": 2}\n{\"error\": \"line 1: unknown name 'x'\", \"kind\": \"unsupported\"}\n");
  for (const char* request : {"1 + 2", "[]", "{\"program\": 1}", "{\"program\": \"1"}) {
    CHECK(served(request).starts_with("{\"error\": \"a request must be"));
  }
}

TEST_CASE("the calculator keeps its variables and goes on after an error") {
  CHECK_EQ(calculated("x = 2\ny\nx * 3\n_ + 1"), "error: line 2: unknown name 'y'\n6\n7\n");
  CHECK_EQ(calculated("x = [1,  # (\r\n\r\n  ')']\r\nx + \\\n[2]\n"), "[1, ')', 2]\n");
  CHECK(calculated("for i in x:\n  print('inside')\n1\n").ends_with("tensor code\n1\n"));
  CHECK(calculated("print('a\n2\n").ends_with("never closed\n2\n"));
}

TEST_CASE("a blank line ends a block only at a terminal") {
  const std::string lines = "with no_grad():\n  x = 1\n\n  print(is_grad_enabled())\nis_grad_enabled()\n";
  CHECK_EQ(calculated(lines), "False\nTrue\n");
  CHECK_EQ(
      calculated(lines, true),
      ">>> ... ... >>> error: line 4: unexpected indent; a blank line has ended the block\n>>> True\n>>> \n");
}

}  // namespace
}  // namespace reel::eval
