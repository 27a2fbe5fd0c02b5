#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "text_table.hpp"

// The parts of a page. A string is text, and is escaped on its way in; only an Html is markup.

namespace reel::experiment {

class Html {
 public:
  Html() = default;
  Html(std::string_view text);
  Html(const std::string& text) : Html(std::string_view(text)) {}
  Html(const char* text) : Html(std::string_view(text)) {}
  /// For markup that holds nothing of the user's.
  static Html trusted(std::string markup);

  Html& operator+=(const Html& more);
  friend Html operator+(Html left, const Html& right) { return left += right; }
  bool empty() const { return markup_.empty(); }
  const std::string& markup() const { return markup_; }

 private:
  std::string markup_;
};

struct Attribute {
  const char* name;
  std::string value;
};

Html element(const char* tag, const Html& contents, const std::vector<Attribute>& attributes = {});

/// The first row has the names. It scrolls sideways if it must.
Html table(const std::vector<TextRow>& rows);

/// Nothing if there are no contents.
Html section(const std::string& heading, const Html& contents);

/// A whole document, which can load and run nothing.
std::string page(const std::string& title, const Html& body);

}  // namespace reel::experiment
