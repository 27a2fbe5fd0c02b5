#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <regex>
#include <string>
#include <vector>

namespace {

/// The names that a header declares at the margin, where clang-format puts those of a namespace.
std::vector<std::string> public_names(const std::filesystem::path& header) {
  static const std::regex declaration(
      R"(^(?:(?:class|struct|enum class|using|concept) (\w+)(?: [{:=].*)?|[a-zA-Z][^(=]*[ &*](\w+)(?:\(| = ).*))");
  std::vector<std::string> names;
  std::ifstream file(header);
  bool is_in_detail = false;
  for (std::string line, last; std::getline(file, line); last = line) {
    if (line.starts_with("namespace") && line.ends_with("detail {")) is_in_detail = true;
    // A namespace of one line has no comment at its end.
    if (line == "}" ? !last.starts_with(' ') : line.starts_with('}') && line.ends_with("detail"))
      is_in_detail = false;
    std::smatch match;
    if (is_in_detail || line.starts_with("template") || !std::regex_match(line, match, declaration)) continue;
    const std::string name = match[1].str() + match[2].str();
    if (!name.ends_with("Options") && name != "operator") names.push_back(name);
  }
  return names;
}

}  // namespace

TEST_CASE("the API index has every public name") {
  std::ifstream page("docs/api.md");
  const std::string index(std::istreambuf_iterator<char>(page), {});
  int found = 0;
  for (const std::string layer : {"core", "kernels", "autograd", "nn", "optim", "data", "amp", "inspect",
                                  "distributed", "apps/experiment"}) {
    for (const auto& header : std::filesystem::recursive_directory_iterator(layer + "/include")) {
      if (header.path().extension() != ".hpp" || header.path().stem() == "nvcc_overloads") continue;
      const std::size_t start = std::min(index.find(header.path().string()), index.size());
      const std::string row = index.substr(start, index.find('\n', start) - start);
      for (const std::string& name : public_names(header)) {
        const bool is_listed = row.find('`' + name + '`') != std::string::npos ||
                               row.find(':' + name + '`') != std::string::npos;
        CHECK_MESSAGE(is_listed, name, " of ", header.path().string());
        ++found;
      }
    }
  }
  CHECK_GT(found, 400);
}
