// reel explain, on the real command.

#include "workspace.hpp"

using namespace reel::test;

namespace {

const std::string program = "x = torch.tensor([1., 2.], requires_grad=True)\n(x * x).mean()\n";

}  // namespace

TEST_CASE("explain takes a text or a file, however it was saved, and writes the page and the graph") {
  const Workspace space;
  const Outcome plain = space.reel({"explain", program});
  CHECK_EQ(plain.status, 0);
  CHECK(has(plain.out, "Mean: each of the 2 inputs gets 1/2"));

  space.write("windows.py",
              "\xEF\xBB\xBFx = torch.tensor([1., 2.], requires_grad=True)\r\n(x * x).mean()\r\n");
  const Outcome saved = space.reel({"explain", "windows.py", "--html", "page.html", "--dot", "graph.dot"});
  CHECK_EQ(saved.out, plain.out);
  CHECK(space.read("page.html").starts_with("<!DOCTYPE html>"));
  CHECK(has(space.read("graph.dot"), R"(x\n[1, 2]\ngrad [1, 2])"));
  CHECK(has(space.reel({"explain", program, "--max-nodes", "1"}).out, "The graph is cut at 1 op"));
}

TEST_CASE("explain refuses bad input with status 2, and overwrites nothing") {
  const Workspace space;
  space.write("lesson.py", program);
  space.write("old.html", "old");
  const auto refusal = [&](const Words& arguments) {
    const Outcome outcome = space.reel(arguments);
    CHECK_EQ(outcome.status, 2);
    return outcome.err;
  };
  CHECK(has(refusal({"explain", "missing.py"}), "there is no file"));
  CHECK(has(refusal({"explain", "torch.ones(2)", "--html", "old.html"}), "needs no gradient"));
  CHECK(has(refusal({"explain", "lesson.py", "--html", "./lesson.py"}), "the program itself"));
  CHECK(has(refusal({"explain", "lesson.py", "--html", "old.html", "--dot", "old.html"}), "its own file"));
  CHECK_EQ(space.read("lesson.py"), program);
  CHECK_EQ(space.read("old.html"), "old");
}
