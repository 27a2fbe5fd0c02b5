#include "recorder.hpp"

#include <algorithm>

#include "reel/core/fail.hpp"
#include "reel/kernels/cuda.hpp"

namespace reel::inspect {
namespace {

const Tensor* pointer_to(const Tensor* pointer) { return pointer; }
const Tensor* pointer_to(const Tensor& tensor) { return &tensor; }

/// Over the tensors that are defined.
template <class Tensors, class Measure>
auto sum_of(const Tensors& tensors, const Measure& measure) {
  decltype(measure(Array())) sum = 0;
  for (const auto& item : tensors) {
    if (pointer_to(item)->defined()) sum += measure(pointer_to(item)->array());
  }
  return sum;
}

std::uint64_t versions_of(std::span<const Tensor* const> tensors) {
  return sum_of(tensors, [](const Array& array) { return array.storage()->version(); });
}

/// None where all that was given lies in the memory of what was taken, and nothing was written.
template <class Tensors>
std::int64_t bytes_moved(const Tensors& taken, std::span<const Tensor> given, bool has_written) {
  const auto is_new = [&](const Array& result) {
    return sum_of(taken, [&](const Array& input) { return int{input.storage() == result.storage()}; }) == 0;
  };
  const std::int64_t written = sum_of(given, [&](const Array& result) {
    return has_written || is_new(result) ? detail::distinct_bytes(result) : 0;
  });
  return written == 0 ? 0 : written + sum_of(taken, detail::distinct_bytes);
}

const char* category_of(Phase phase) {
  return phase == Phase::forward ? "forward" : phase == Phase::backward ? "backward" : "optimizer";
}

}  // namespace

std::string to_string(Phase phase) { return category_of(phase); }

void Profile::Recorder::start() {
  if (is_running_.exchange(true))
    fail(
        "Profiler: another Profiler is adding to this profile; give each scope and thread a profile of its "
        "own");
  use(Device::cpu());
  started_ = now();
}

void Profile::Recorder::stop() {
  seconds_ += now() - started_;
  for (DevicePeak& peak : peaks_) {
    if (peak.watch) peak.bytes = std::max(peak.bytes, std::exchange(peak.watch, nullptr)->bytes());
  }
  open_.clear();
  module_begins_.clear();
  is_running_ = false;
}

std::vector<OpTotal> Profile::Recorder::totals() const {
  std::vector<OpTotal> all;
  for (const auto& [name, by_phase] : totals_) {
    for (const auto& [phase, total] : by_phase) {
      all.push_back({name, phase, total.calls, total.seconds, total.flops, total.bytes});
    }
  }
  return all;
}

std::vector<DevicePeak> Profile::Recorder::peaks() const {
  std::vector<DevicePeak> all = peaks_;
  for (DevicePeak& peak : all) {
    if (peak.watch) peak.bytes = std::max(peak.bytes, peak.watch->bytes());
  }
  return all;
}

void Profile::Recorder::op_begin(const OpEvent& event) {
  for (const Tensor* input : event.inputs) {
    if (input->defined()) use(input->device());
  }
  open(event.op.name, open_.empty() ? Phase::forward : open_.back().phase);
  open_.back().versions_before = versions_of(event.inputs);
}

void Profile::Recorder::op_end(const OpEvent& event) {
  if (open_.empty()) return;
  for (const Tensor& output : event.outputs) use(output.device());
  const bool has_written = versions_of(event.inputs) != open_.back().versions_before;
  open_.back().own_bytes =
      detail::bytes_stated_by_op.value_or(bytes_moved(event.inputs, event.outputs, has_written));
  close();
}

void Profile::Recorder::backward_end(const BackwardEvent& event) {
  if (!open_.empty()) open_.back().own_bytes = bytes_moved(event.output_grads, event.input_grads, false);
}

void Profile::Recorder::module_enter(const ModuleEvent&) { module_begins_.push_back(now()); }

void Profile::Recorder::module_leave(const ModuleEvent& event) {
  if (module_begins_.empty()) return;
  const double end = now();
  std::string name(event.type);
  if (!event.name.empty()) name.append(" ").append(event.name);
  trace(name, "module", module_begins_.back(), end);
  module_begins_.pop_back();
}

void Profile::Recorder::section_begin(detail::SectionKind kind, const char* name,
                                      std::span<const Tensor> tensors) {
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) use(tensor.device());
  }
  open(name, kind == detail::SectionKind::backward ? Phase::backward : Phase::optimizer);
}

void Profile::Recorder::use(Device device) {
  auto found = std::ranges::find(peaks_, device, &DevicePeak::device);
  if (found == peaks_.end()) found = peaks_.insert(found, {device});
  if (!found->watch) found->watch = std::make_shared<PeakWatch>(device);
}

void Profile::Recorder::wait_for_devices() const {
  for (const DevicePeak& peak : peaks_) {
    if (peak.watch && peak.device.is_cuda()) cuda::synchronize(peak.device);
  }
}

void Profile::Recorder::open(const char* name, Phase phase) {
  wait_for_devices();
  open_.push_back({name, phase, now(), detail::work_done});
}

// An end without a beginning belongs to work that the scope was opened in.
void Profile::Recorder::close() {
  if (open_.empty()) return;
  const Open ended = open_.back();
  open_.pop_back();
  wait_for_devices();
  record(ended);
}

void Profile::Recorder::record(const Open& ended) {
  const double end = now();
  trace(ended.name, category_of(ended.phase), ended.begin, end);
  // A fused kernel shows only in its own tensors, and a formula of many ops moves more than those.
  const std::int64_t bytes =
      std::max(ended.own_bytes + detail::work_done.bytes - ended.work_before.bytes, ended.inner_bytes);
  if (!open_.empty()) {
    open_.back().inner_bytes += bytes;
    return;
  }
  OpTotal& total = entry_of(ended.name).second[ended.phase];
  ++total.calls;
  total.seconds += end - ended.begin;
  total.flops += detail::work_done.flops - ended.work_before.flops;
  total.bytes += bytes;
}

Profile::Recorder::Totals::value_type& Profile::Recorder::entry_of(std::string_view name) {
  const auto found = totals_.find(name);
  return *(found != totals_.end() ? found : totals_.try_emplace(std::string(name)).first);
}

void Profile::Recorder::trace(std::string_view name, const char* category, double begin, double end) {
  if (std::ssize(events_) < max_events_) {
    events_.push_back({&entry_of(name).first, category, begin, end});
  } else {
    ++dropped_events_;
  }
}

}  // namespace reel::inspect
