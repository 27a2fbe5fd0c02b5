// An explanation as a page: the files in page/, and the story as JSON for them to show.

#include <nlohmann/json.hpp>

#include "explain/story.hpp"
#include "numbers.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

using Json = nlohmann::json;

constexpr std::string_view page_html =
#include "page.html.inc"
    ;
constexpr std::string_view page_css =
#include "page.css.inc"
    ;
constexpr std::string_view page_scripts =
#include "graph.js.inc"
#include "heat_map.js.inc"
#include "layout.js.inc"
#include "page.js.inc"
    ;

class StoryWriter {
 public:
  explicit StoryWriter(const Story& story) : story_(story) {}

  Json write() && {
    Json lines = Json::array();
    for (const auto& [line, words] : story_.listing.lines()) {
      line_places_[line] = static_cast<int>(lines.size());
      lines.push_back({{"file", printable(line.file.substr(line.file.find_last_of('/') + 1))},
                       {"number", line.number},
                       {"text", words}});
    }
    Json chapters = Json::array();
    for (const Chapter& chapter : story_.chapters) chapters.push_back(of(chapter));
    if (!story_.check.rows.empty()) chapters.back()["cards"].push_back(of(story_.check));
    return {{"lines", lines},
            {"chapters", chapters},
            {"modules", modules_},
            {"pictures", pictures_},
            {"notes", story_.notes}};
  }

 private:
  /// Its place among the pictures, which many cards share.
  Json of(const Picture& picture) {
    if (!picture) return nullptr;
    const auto [entry, is_new] = picture_places_.try_emplace(picture.get(), pictures_.size());
    if (!is_new) return entry->second;
    std::string cells;
    for (const double cell : picture->cells) cells += (cells.empty() ? "" : " ") + number_text(cell);
    pictures_.push_back({{"text", picture->text},
                         {"isWhole", picture->is_whole},
                         {"isShort", is_short(picture)},
                         {"shape", std::vector(picture->shape.begin(), picture->shape.end())},
                         {"dtype", to_string(picture->dtype)},
                         {"planes", picture->planes},
                         {"rows", picture->rows},
                         {"columns", picture->columns},
                         {"cells", cells}});
    return entry->second;
  }

  int use_module(int module) {
    for (int at = module; at >= 0; at = story_.modules[at].parent) {
      const ModuleCall& call = story_.modules[at];
      modules_[std::to_string(at)] = {{"parent", call.parent}, {"type", call.type}, {"name", call.name}};
    }
    return module;
  }

  Json of(const Card& card) {
    constexpr const char* kinds[] = {"forward", "seed", "backward", "leaf", "check"};
    Json rows = Json::array();
    for (const Row& row : card.rows) {
      rows.push_back({{"label", row.label},
                      {"picture", of(row.picture)},
                      {"words", row.words},
                      {"remark", row.remark},
                      {"isGradient", row.is_gradient}});
    }
    const auto line = line_places_.find(card.line);
    return {{"kind", kinds[static_cast<int>(card.kind)]},
            {"title", card.title},
            {"rule", card.rule},
            {"worked", card.worked},
            {"rows", rows},
            {"vertex", card.vertex},
            {"line", line == line_places_.end() ? -1 : line->second},
            {"lineCount", story_.listing.length_at(card.line)},
            {"place", line == line_places_.end() ? story_.listing.quote(card.line) : ""}};
  }

  Json of(const Chapter& chapter) {
    constexpr const char* kinds[] = {"op", "leaf", "constant", "left-out"};
    Json json = {{"number", chapter.number},
                 {"cut", chapter.cut},
                 {"vertices", Json::array()},
                 {"arrows", Json::array()},
                 {"cards", Json::array()}};
    for (const Vertex& vertex : chapter.vertices) {
      json["vertices"].push_back({{"kind", kinds[static_cast<int>(vertex.kind)]},
                                  {"name", vertex.name},
                                  {"op", vertex.op},
                                  {"value", of(vertex.value)},
                                  {"gradient", of(vertex.gradient)},
                                  {"module", use_module(vertex.module)}});
    }
    for (const Arrow& arrow : chapter.arrows) {
      json["arrows"].push_back({{"from", arrow.from}, {"to", arrow.to}, {"gradient", of(arrow.gradient)}});
    }
    for (const Card& card : chapter.cards) json["cards"].push_back(of(card));
    return json;
  }

  const Story& story_;
  std::map<Line, int> line_places_;
  std::map<const Snapshot*, std::size_t> picture_places_;
  Json pictures_ = Json::array();
  Json modules_ = Json::object();
};

/// Inside a script element, no text of the user's may look like markup.
std::string inert(const Json& json) {
  std::string safe;
  for (const char c : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    safe += c == '<' || c == '>' || c == '&' ? text("\\u{:04x}", static_cast<int>(c)) : std::string(1, c);
  }
  return safe;
}

}  // namespace

std::string Explanation::html() const {
  std::string page(page_html);
  const auto fill = [&](std::string_view slot, std::string_view contents) {
    page.replace(page.find(slot), slot.size(), contents);
  };
  fill("/*style*/", page_css);
  fill("/*scripts*/", page_scripts);
  fill("/*story*/", inert(StoryWriter(*story_).write()));  // last, so that no slot is looked for in it
  return page;
}

}  // namespace reel::inspect
