// An explanation's last graph, for Graphviz.

#include "explain/story.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

/// In a label, Graphviz gives a meaning to backslashes and to HTML's entities.
std::string escaped(std::string_view words) {
  std::string safe;
  for (const char c : words) {
    if (c == '"' || c == '\\') safe += '\\';
    safe += c == '&' ? "&amp;" : std::string(1, c);
  }
  return safe;
}

std::string brief(const Picture& picture) {
  const bool is_listed = picture->is_whole && picture->text.size() <= 48;
  return is_listed ? text_of(picture) : text("shape {}", picture->shape);
}

std::string statement_of(const Vertex& vertex, std::size_t number) {
  std::string label = escaped(vertex.op.empty() ? vertex.name : text("{} = {}", vertex.name, vertex.op));
  if (vertex.value) label += "\\n" + brief(vertex.value);
  if (vertex.gradient) label += "\\ngrad " + brief(vertex.gradient);
  constexpr const char* fills[] = {"#e3eefb", "#e0f3e1", "#f0f0f0", "white"};
  return text("n{} [label=\"{}\", fillcolor=\"{}\"];\n", number, label, fills[static_cast<int>(vertex.kind)]);
}

/// The vertices in a module, and a cluster for each module in it that has any.
std::string contents_of(int module, const Story& story, const std::set<int>& used,
                        const std::string& margin) {
  std::string lines;
  const std::vector<Vertex>& vertices = story.chapters.back().vertices;
  for (std::size_t i = 0; i < vertices.size(); ++i) {
    if (vertices[i].module == module) lines += margin + statement_of(vertices[i], i);
  }
  for (const int inner : used) {
    const ModuleCall& call = story.modules[inner];
    if (call.parent != module) continue;
    lines += text(
        "{0}subgraph cluster_{1} {{\n{0}  label=\"{2}\"; labeljust=l; style=rounded; "
        "color=gray50;\n{3}{0}}}\n",
        margin, inner, escaped(call.name.empty() ? call.type : text("{}: {}", call.name, call.type)),
        contents_of(inner, story, used, margin + "  "));
  }
  return lines;
}

}  // namespace

std::string Explanation::dot() const {
  const Chapter& chapter = story_->chapters.back();
  std::set<int> used;
  for (const Vertex& vertex : chapter.vertices) {
    for (int module = vertex.module; module >= 0; module = story_->modules[module].parent)
      used.insert(module);
  }
  std::string lines =
      "digraph tape {\n"
      "  fontname=Helvetica;\n"
      "  node [shape=box, style=\"rounded,filled\", fontname=Helvetica];\n"
      "  edge [fontname=Helvetica, fontcolor=\"#b4400b\"];\n";
  lines += contents_of(-1, *story_, used, "  ");
  for (const Arrow& arrow : chapter.arrows) {
    const std::string label =
        is_short(arrow.gradient) ? reel::text(" [label=\" {} \"]", arrow.gradient->text) : "";
    lines += reel::text("  n{} -> n{}{};\n", arrow.from, arrow.to, label);
  }
  if (!chapter.cut.empty()) lines += reel::text("  label=\"{}\";\n", chapter.cut);
  return lines + "}\n";
}

}  // namespace reel::inspect
