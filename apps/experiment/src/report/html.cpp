#include "report/html.hpp"

#include "reel/data/unicode.hpp"

namespace reel::experiment {
namespace {

constexpr const char* head = R"(<!DOCTYPE html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
<link rel="icon" href="data:,">
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff; max-width: 1100px; margin: 0 auto; padding: 24px }
h1 { font-size: 26px; margin: 0 0 4px; overflow-wrap: anywhere }
h2 { font-size: 19px; margin: 32px 0 10px; padding-bottom: 4px; border-bottom: 1px solid #d8dde6 }
p { margin: 6px 0; color: #4a5466 }
pre { background: #f4f6f9; padding: 12px; overflow-x: auto; font-size: 13px }
.scrolls { overflow-x: auto; margin: 8px 0 }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: 4px 14px 4px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e8ebf0; max-width: 44em }
.matrix th, .matrix td { padding: 6px 9px; text-align: center; border: 1px solid #fff; font-size: 13px }
.matrix tr > th:first-child { text-align: right }
.tiles { display: flex; flex-wrap: wrap; gap: 16px 28px }
figure { margin: 0 }
figcaption { font-weight: 600 }
svg { display: block; width: 520px; max-width: 100%; font-size: 12px }
.legend { max-width: 520px; font-size: 13px }
.legend > span { display: inline-block; margin-right: 14px }
.card { width: 128px; font-size: 12px; overflow-wrap: anywhere }
.card img { width: 128px; height: 128px; object-fit: contain; image-rendering: pixelated; background: #f4f6f9 }
</style>
)";

}  // namespace

Html::Html(std::string_view text) {
  while (!text.empty()) {
    const char32_t character = data::take_character(text);
    const bool is_control = character < ' ' && character != '\n' && character != '\t';
    switch (character) {
      case '&': markup_ += "&amp;"; break;
      case '<': markup_ += "&lt;"; break;
      case '>': markup_ += "&gt;"; break;
      case '"': markup_ += "&quot;"; break;
      default: data::append_utf8(markup_, is_control || character == data::bad_byte ? U'\uFFFD' : character);
    }
  }
}

Html Html::trusted(std::string markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html element(const char* tag, const Html& contents, const std::vector<Attribute>& attributes) {
  std::string markup = std::string("<") + tag;
  for (const auto& [name, value] : attributes)
    markup += std::string(" ") + name + "=\"" + Html(value).markup() + "\"";
  markup += ">" + contents.markup();
  return Html::trusted(std::string_view(tag) == "img" ? markup : markup + "</" + tag + ">");
}

Html table(const std::vector<TextRow>& rows) {
  if (rows.size() < 2) return {};
  Html lines;
  for (const TextRow& row : rows) {
    Html cells;
    for (const std::string& cell : row) cells += element(lines.empty() ? "th" : "td", cell);
    lines += element("tr", cells) + "\n";
  }
  return element("div", element("table", lines), {{"class", "scrolls"}});
}

Html section(const std::string& heading, const Html& contents) {
  return contents.empty() ? contents : element("h2", heading) + "\n" + contents + "\n";
}

std::string page(const std::string& title, const Html& body) {
  return head +
         (element("title", title) + "\n" + element("body", element("h1", title) + "\n" + body)).markup() +
         "\n</html>\n";
}

}  // namespace reel::experiment
