#include "run/progress.hpp"

#include <algorithm>
#include <cmath>

#include "reel/core/fail.hpp"
#include "reel/core/geometry.hpp"

namespace reel::experiment {
namespace {

/// "1:05", or "2:01:05" with hours.
std::string clock_text(double seconds) {
  const std::int64_t whole = std::llround(std::min(seconds, 1e15));
  if (whole < 3600) return text("{}:{:02}", whole / 60, whole % 60);
  return text("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

std::string loss_text(double loss) {
  return std::isnan(loss) ? "nan" : text("{:#.4g}", loss);  // fmt would print a NaN's sign bit
}

std::string metrics_text(const Json::Object& metrics) {
  std::string line;
  for (const auto& [name, value] : metrics) {
    line += text("{}{} {}", line.empty() ? "" : "  ", name,
                 name == "loss" ? loss_text(value.number()) : text("{:.4f}", value.number()));
  }
  return line;
}

std::string Progress::epoch_text() const {
  return text("epoch {}/{}", epoch() + 1, ceil_div(plan_.steps, plan_.steps_per_epoch));
}

std::string Progress::pace_text() const {
  const double elapsed = seconds() - earlier_seconds_;
  const double left =
      elapsed * static_cast<double>(plan_.steps - step_) / static_cast<double>(step_ - first_step_);
  return text("{:.0f} samples/s  {} left", static_cast<double>(samples_) / elapsed, clock_text(left));
}

void Progress::draw_bar(double loss) {
  constexpr double redraw_seconds = 0.1;
  constexpr int shortest_bar = 8;
  constexpr int longest_bar = 40;
  next_bar_ = seconds() + redraw_seconds;

  const int width = Log::status_width();
  const double done = static_cast<double>(step_) / static_cast<double>(plan_.steps);
  std::string line = text("{:3}%  loss {}  {}", static_cast<int>(100 * done), loss_text(loss), pace_text());
  // The bar only ever shrinks, so that it does not twitch as the numbers beside it change length.
  widest_text_ = std::max(widest_text_, static_cast<int>(text("{} [] {}", epoch_text(), line).size()));
  if (const int cells = std::min(width - widest_text_, longest_bar); cells >= shortest_bar) {
    std::string bar(static_cast<std::size_t>(done * cells), '#');
    bar.resize(cells, '-');
    line = text("{} [{}] {}", epoch_text(), bar, line);
  }
  log_.show_status(line.substr(0, width));
}

void Progress::report(double loss, double lr, const std::string& more) {
  const std::string line = text("{}  step {}/{}  loss {}  lr {:.3g}{}  {}", epoch_text(), step_, plan_.steps,
                                loss_text(loss), lr, more, pace_text());
  if (log_.has_status_line()) {
    log_.write_to_file(LogLevel::info, line);
  } else {
    log_.write(LogLevel::info, line);
  }
}

}  // namespace reel::experiment
