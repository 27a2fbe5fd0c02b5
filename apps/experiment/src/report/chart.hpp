#pragma once

#include <string>
#include <vector>

#include "report/html.hpp"

namespace reel::experiment {

struct Point {
  double x;
  double y;
};

struct Series {
  std::string name;
  std::vector<Point> points;
  /// The same number gives the same colour in every chart.
  std::size_t colour = 0;
};

/// Values by step, as SVG; nothing without a point. A wide range of positive values gets a logarithmic axis.
Html line_chart(const std::string& title, std::vector<Series> lines, bool may_be_logarithmic = true);

/// Predicted (y) against true (x), with the diagonal.
Html scatter_chart(const std::string& title, std::vector<Point> points);

}  // namespace reel::experiment
