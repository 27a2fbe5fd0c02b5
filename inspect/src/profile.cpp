#include "reel/inspect/profile.hpp"

#include <algorithm>
#include <ostream>

#include "recorder.hpp"
#include "reel/core/fail.hpp"

namespace reel::inspect {
namespace {

/// In billions a second; nothing where none were counted.
std::string rate(double amount, double seconds) {
  return amount > 0 && seconds > 0 ? text("{:.1f}", amount / seconds / 1e9) : "";
}

}  // namespace

Profile::Profile(const ProfileOptions& options) : recorder_(std::make_unique<Recorder>(options)) {
  if (options.max_trace_events < 0)
    fail("Profile: max_trace_events is {}; use 0 or more", options.max_trace_events);
}

// NOLINTNEXTLINE(performance-noexcept-move-constructor)
Profile::Profile(Profile&& other) : Profile() { recorder_.swap(other.recorder_); }

Profile& Profile::operator=(Profile&& other) noexcept {
  recorder_.swap(other.recorder_);
  return *this;
}

Profile::~Profile() = default;

std::vector<OpTotal> Profile::ops() const {
  std::vector<OpTotal> all = recorder_->totals();
  std::ranges::sort(all, std::greater(), &OpTotal::seconds);
  return all;
}

double Profile::seconds() const { return recorder_->seconds(); }

std::int64_t Profile::peak_bytes(Device device) const {
  for (const DevicePeak& peak : recorder_->peaks()) {
    if (peak.device == device) return peak.bytes;
  }
  return 0;
}

std::string to_string(const Profile& profile) {
  const double all_seconds = profile.seconds();
  const std::vector<OpTotal> ops = profile.ops();
  constexpr std::string_view between = "between ops";
  std::size_t width = between.size();
  for (const OpTotal& op : ops) width = std::max(width, op.name.size());

  std::string table;
  const auto add_row = [&](const auto&... cells) {
    table += text("{1:<{0}}  {2:<9} {3:>9} {4:>11} {5:>7} {6:>8} {7:>7}", width, cells...);
    table.erase(table.find_last_not_of(' ') + 1);
    table += '\n';
  };
  const auto add_total = [&](const OpTotal& op, const std::string& phase) {
    add_row(op.name, phase, op.calls > 0 ? std::to_string(op.calls) : "", text("{:.3f}", 1e3 * op.seconds),
            text("{:.1f}%", all_seconds > 0 ? 100 * op.seconds / all_seconds : 0), rate(op.flops, op.seconds),
            rate(static_cast<double>(op.bytes), op.seconds));
  };

  add_row("op", "phase", "calls", "ms", "share", "GFLOP/s", "GB/s");
  OpTotal rest{.name = std::string(between), .seconds = all_seconds};
  OpTotal whole{.name = "total", .seconds = all_seconds};
  for (const OpTotal& op : ops) {
    add_total(op, to_string(op.phase));
    rest.seconds -= op.seconds;
    whole.flops += op.flops;
    whole.bytes += op.bytes;
  }
  add_total(rest, "");
  add_total(whole, "");
  for (const DevicePeak& peak : profile.recorder_->peaks())
    table += text("peak memory on {}: {:.3f} MB\n", peak.device, static_cast<double>(peak.bytes) / 1e6);
  return table;
}

std::ostream& operator<<(std::ostream& out, const Profile& profile) { return out << to_string(profile); }

}  // namespace reel::inspect
