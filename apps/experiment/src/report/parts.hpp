#pragma once

#include <string>

#include "report/chart.hpp"
#include "report/pages.hpp"

// What the pages share.

namespace reel::experiment {

/// One key of the records of one split.
std::vector<Point> curve(const RunFiles& run, const char* split, const std::string& key);

/// The metrics that its validation records have, the loss first.
std::vector<std::string> recorded_metrics(const RunFiles& run);

/// A count, a number to four digits, or a string; a dash for null.
std::string cell_text(const Json& value);

/// "balanced accuracy", "R²"
std::string title_of(const std::string& metric);

Html side_by_side(const Html& figures);

Html config_section(const Json& config);

}  // namespace reel::experiment
