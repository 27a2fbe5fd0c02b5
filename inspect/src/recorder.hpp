#pragma once

#include <atomic>
#include <chrono>
#include <map>
#include <string_view>

#include "peak_watch.hpp"
#include "reel/autograd/timing.hpp"
#include "reel/inspect/profile.hpp"

namespace reel::inspect {

/// A bar of the trace, in seconds since the profile was made.
struct TraceEvent {
  const std::string* name;
  const char* category;
  double begin, end;
};

struct DevicePeak {
  Device device;
  std::int64_t bytes = 0;
  std::shared_ptr<const PeakWatch> watch;  ///< if the scope that is open has used the device
};

/// Turns a thread's events into totals and a trace.
class Profile::Recorder final : public detail::Timer {
 public:
  explicit Recorder(const ProfileOptions& options) : max_events_(options.max_trace_events) {}

  void start();
  void stop();

  std::vector<OpTotal> totals() const;
  double seconds() const { return seconds_ + (is_running_ ? now() - started_ : 0); }
  std::vector<DevicePeak> peaks() const;
  const std::vector<TraceEvent>& events() const { return events_; }
  std::int64_t dropped_events() const { return dropped_events_; }

  void op_begin(const OpEvent& event) override;
  void op_end(const OpEvent& event) override;
  void backward_end(const BackwardEvent& event) override;
  void module_enter(const ModuleEvent& event) override;
  void module_leave(const ModuleEvent& event) override;
  void section_begin(detail::SectionKind kind, const char* name, std::span<const Tensor> tensors) override;
  void section_end() override { close(); }

 private:
  /// An op or a section that has begun and not ended.
  struct Open {
    const char* name;
    Phase phase;
    double begin;
    detail::Work work_before;
    std::uint64_t versions_before = 0;  ///< the sum of the inputs', which tells a write from a view
    std::int64_t own_bytes = 0;
    std::int64_t inner_bytes = 0;
  };
  using Totals = std::map<std::string, std::map<Phase, OpTotal>, std::less<>>;

  double now() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - made_).count();
  }
  void use(Device device);
  void wait_for_devices() const;
  void open(const char* name, Phase phase);
  void close();
  void record(const Open& ended);
  /// Its key lives as long as the profile.
  Totals::value_type& entry_of(std::string_view name);
  void trace(std::string_view name, const char* category, double begin, double end);

  std::chrono::steady_clock::time_point made_ = std::chrono::steady_clock::now();
  std::atomic<bool> is_running_ = false;
  double started_ = 0;
  double seconds_ = 0;
  std::vector<Open> open_;
  std::vector<double> module_begins_;
  Totals totals_;
  std::vector<DevicePeak> peaks_;
  std::int64_t max_events_;
  std::vector<TraceEvent> events_;
  std::int64_t dropped_events_ = 0;
};

}  // namespace reel::inspect
