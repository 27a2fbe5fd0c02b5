// An explanation as plain text.

#include <ostream>

#include "explain/story.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

/// A line for each leaf and each op.
std::string forward_text(const Chapter& chapter) {
  std::string lines = "Forward\n";
  for (const Vertex& vertex : chapter.vertices) {
    if (vertex.kind != Vertex::Kind::leaf && vertex.kind != Vertex::Kind::constant) continue;
    lines += text("  {} = {}  ({})\n", vertex.name, text_of(vertex.value),
                  vertex.kind == Vertex::Kind::leaf ? "leaf" : "needs no gradient");
  }
  for (const Card& card : chapter.cards) {
    if (card.kind != Card::Kind::forward) continue;
    const Picture& value = chapter.vertices[card.vertex].value;
    const bool has_one_result = !chapter.vertices[card.vertex].name.ends_with(", ...");
    lines += text("  {}{}\n", card.title, value && has_one_result ? " = " + text_of(value) : "");
  }
  return lines;
}

std::string backward_text(const Chapter& chapter, const Listing& listing) {
  std::string lines;
  int number = 0;
  for (const Card& card : chapter.cards) {
    if (card.kind == Card::Kind::forward) continue;
    const std::string quote = listing.quote(card.line);
    if (card.kind == Card::Kind::seed) {
      Card seed = card;
      if (!quote.empty()) seed.title += ", called on " + quote;
      lines += "\n" + text_of(seed, "");
      continue;
    }
    const std::string count = text("{}. ", ++number);
    const std::string margin(count.size(), ' ');
    const std::string body = text_of(card, margin);
    lines += "\n" + count + (quote.empty() ? body.substr(margin.size()) : quote + "\n" + body);
  }
  return lines;
}

}  // namespace

std::string Explanation::text() const {
  std::string lines;
  for (const Chapter& chapter : story_->chapters) {
    if (!lines.empty()) lines += '\n';
    if (!chapter.cut.empty()) lines += chapter.cut + "\n\n";
    lines += forward_text(chapter) + backward_text(chapter, story_->listing);
  }
  for (const std::string& note : story_->notes) lines += "\n" + note + "\n";
  return story_->check.rows.empty() ? lines : lines + "\n" + text_of(story_->check, "");
}

std::ostream& operator<<(std::ostream& out, const Explanation& explanation) {
  return out << explanation.text();
}

}  // namespace reel::inspect
