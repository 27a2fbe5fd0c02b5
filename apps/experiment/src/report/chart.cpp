#include "report/chart.hpp"

#include <algorithm>
#include <cmath>

#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

constexpr double width = 520;
constexpr double left = 66;
constexpr double right = 500;
constexpr double top = 10;
constexpr const char* colours[] = {"#2166ac", "#e66101", "#1b7837", "#b2182b", "#762a83",
                                   "#8c510a", "#d01c8b", "#4d4d4d", "#a6a600", "#01a2a6"};

const char* colour_of(std::size_t number) { return colours[number % std::size(colours)]; }

struct Extent {
  double min = HUGE_VAL;
  double max = -HUGE_VAL;

  void add(double value) { *this = {std::min(min, value), std::max(max, value)}; }
};

/// From values to places on the page.
class Axis {
 public:
  Axis(Extent values, double from, double to, bool is_logarithmic = false)
      : is_logarithmic_(is_logarithmic),
        min_(scaled(values.min)),
        max_(scaled(values.max)),
        from_(from),
        to_(to) {
    const bool is_flat = max_ - min_ <= 1e-9 * std::abs(max_);
    const double margin = is_flat ? (max_ == 0 ? 1 : 0.1 * std::abs(max_)) : 0.03 * (max_ - min_);
    min_ -= margin;
    max_ += margin;
  }

  double operator()(double value) const {
    return from_ + (scaled(value) - min_) / (max_ - min_) * (to_ - from_);
  }

  /// Round values: multiples of 1, 2 or 5 times a power of ten, or on a logarithmic axis powers of ten.
  std::vector<double> ticks(double smallest_step = 0) const {
    constexpr double most = 6;
    const double rough = std::max((max_ - min_) / most, is_logarithmic_ ? 1 : smallest_step);
    double step = std::pow(10, std::floor(std::log10(rough)));
    step *= rough > 5 * step ? 10 : rough > 2 * step ? 5 : rough > step ? 2 : 1;
    std::vector<double> values;
    for (int i = 0; i <= most + 1; ++i) {
      const double at = (std::ceil(min_ / step) + i) * step;
      if (at <= max_) values.push_back(is_logarithmic_ ? std::pow(10, at) : at + 0.0);
    }
    return values;
  }

 private:
  double scaled(double value) const { return is_logarithmic_ ? std::log10(value) : value; }

  bool is_logarithmic_;
  double min_;
  double max_;
  double from_;
  double to_;
};

Html label(const std::string& words, double x, double y, const char* anchor) {
  return element(
      "text", words,
      {{"x", text("{:.1f}", x)}, {"y", text("{:.1f}", y)}, {"text-anchor", anchor}, {"fill", "#4a5466"}});
}

Html line(Point from, Point to, const char* colour) {
  return element(
      "path", {},
      {{"d", text("M{:.1f} {:.1f}L{:.1f} {:.1f}", from.x, from.y, to.x, to.y)}, {"stroke", colour}});
}

Html grid(const Axis& x, const Axis& y, double bottom, const std::string& x_name, double smallest_x_step) {
  Html drawn;
  for (const double tick : y.ticks())
    drawn += line({left, y(tick)}, {right, y(tick)}, "#e8ebf0") +
             label(text("{:.7g}", tick), left - 6, y(tick) + 4, "end");
  for (const double tick : x.ticks(smallest_x_step))
    drawn += line({x(tick), top}, {x(tick), bottom}, "#e8ebf0") +
             label(text("{:.7g}", tick), x(tick), bottom + 16, "middle");
  return drawn + label(x_name, (left + right) / 2, bottom + 32, "middle");
}

Html figure(const std::string& title, const Html& drawn, double bottom, const Html& legend) {
  const Html svg =
      element("svg", drawn,
              {{"viewBox", text("0 0 {} {}", width, bottom + 38)}, {"role", "img"}, {"aria-label", title}});
  return element("figure", element("figcaption", title) + svg + legend) + "\n";
}

void drop_unknown(std::vector<Point>& points) {
  constexpr double largest = 1e150;  // beyond it, a range would overflow
  std::erase_if(points,
                [](Point point) { return !(std::abs(point.x) < largest && std::abs(point.y) < largest); });
}

/// Means of neighbours, where there are more points than the chart is wide.
std::vector<Point> thinned(const std::vector<Point>& points) {
  const std::size_t run = 1 + points.size() / 500;
  std::vector<Point> means;
  for (std::size_t first = 0; first < points.size(); first += run) {
    const std::size_t end = std::min(points.size(), first + run);
    Point& mean = means.emplace_back(Point{points[end - 1].x, 0});
    for (std::size_t i = first; i < end; ++i) mean.y += points[i].y / static_cast<double>(end - first);
  }
  return means;
}

Html dots(const std::vector<Point>& points, const Axis& x, const Axis& y, const char* colour,
          const char* opacity) {
  Html drawn;
  for (const Point point : points)
    drawn += element("circle", {},
                     {{"cx", text("{:.1f}", x(point.x))}, {"cy", text("{:.1f}", y(point.y))}, {"r", "2.5"}});
  return element("g", drawn, {{"fill", colour}, {"fill-opacity", opacity}});
}

}  // namespace

Html line_chart(const std::string& title, std::vector<Series> lines, bool may_be_logarithmic) {
  constexpr double bottom = 230;
  Extent steps;
  Extent values;
  for (Series& series : lines) {
    drop_unknown(series.points);
    series.points = thinned(series.points);
    for (const Point point : series.points) {
      steps.add(point.x);
      values.add(point.y);
    }
  }
  std::erase_if(lines, [](const Series& series) { return series.points.empty(); });
  if (lines.empty()) return {};
  steps.add(0);
  const bool is_logarithmic = may_be_logarithmic && values.min > 0 && values.max > 100 * values.min;
  const Axis x(steps, left, right);
  const Axis y(values, bottom, top, is_logarithmic);
  Html drawn = grid(x, y, bottom, "step", 1);
  Html legend;
  for (const Series& series : lines) {
    const char* colour = colour_of(series.colour);
    std::string corners;
    for (const Point point : series.points) corners += text("{:.1f},{:.1f} ", x(point.x), y(point.y));
    drawn += element("polyline", {},
                     {{"points", corners}, {"fill", "none"}, {"stroke", colour}, {"stroke-width", "1.6"}});
    if (series.points.size() <= 30) drawn += dots(series.points, x, y, colour, "1");
    legend += element("span", element("span", "■ ", {{"style", text("color: {}", colour)}}) + series.name);
  }
  return figure(is_logarithmic ? title + " (logarithmic)" : title, drawn, bottom,
                element("div", legend, {{"class", "legend"}}));
}

Html scatter_chart(const std::string& title, std::vector<Point> points) {
  constexpr double bottom = top + right - left;
  drop_unknown(points);
  if (points.empty()) return {};
  Extent values;
  for (const Point point : points) {
    values.add(point.x);
    values.add(point.y);
  }
  const Axis x(values, left, right);
  const Axis y(values, bottom, top);
  const Html diagonal = line({x(values.min), y(values.min)}, {x(values.max), y(values.max)}, "#4a5466");
  return figure(title,
                grid(x, y, bottom, "true", 0) + label("predicted", left + 6, top + 12, "start") +
                    dots(points, x, y, colour_of(0), points.size() > 200 ? "0.35" : "0.7") + diagonal,
                bottom, {});
}

}  // namespace reel::experiment
