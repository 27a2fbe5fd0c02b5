// A scaler's options and state: making, reading, saving and loading them.

#include <cmath>

#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/optim/checks.hpp"
#include "reel/optim/saved_state.hpp"
#include "scaler_parts.hpp"

namespace reel {

void detail::check_scale(std::string_view op, std::string_view name, double scale) {
  const auto stored = static_cast<float>(scale);
  if (!std::isfinite(stored) || stored <= 0)
    fail("{}: {} is {}; use a number above 0 that float32 can hold", op, name, scale);
}

namespace amp {
namespace {

constexpr const char* type = "GradScaler";

void check_options(const GradScalerOptions& options) {
  detail::check_scale(type, "the scale", options.init_scale);
  if (!std::isfinite(options.growth_factor) || options.growth_factor <= 1)
    fail("{}: growth_factor is {}; use a finite number above 1", type, options.growth_factor);
  if (!(options.backoff_factor > 0 && options.backoff_factor < 1))
    fail("{}: backoff_factor is {}; use a number above 0 and below 1", type, options.backoff_factor);
  detail::check_at_least(type, "growth_interval", options.growth_interval, 1);
  detail::check_at_least(type, "max_consecutive_skips", options.max_consecutive_skips, 0);
}

void refuse_faults(const std::vector<std::string>& faults) {
  if (faults.empty()) return;
  std::string lines;
  for (const std::string& fault : faults) lines += "\n  " + fault;
  fail(
      "load_state_dict: the state does not fit this GradScaler, so nothing was loaded; pass the state_dict "
      "of an enabled one:{}",
      lines);
}

}  // namespace

void GradScaler::State::start(double first_scale, std::int64_t tracker, std::int64_t skipped,
                              std::int64_t consecutive) {
  const TensorOptions count{.dtype = int64, .device = Device()};
  scale = tensor(first_scale, {.dtype = float32, .device = Device()});
  growth_tracker = tensor(tracker, count);
  skipped_steps = tensor(skipped, count);
  consecutive_skips = tensor(consecutive, count);
  is_placed = false;
  current = std::make_shared<detail::Iteration>();
  previous.reset();
}

GradScaler::GradScaler(const GradScalerOptions& options) : state_(std::make_unique<State>()) {
  detail::check_scale(type, "init_scale", options.init_scale);
  set_options(options);
  state_->start(options.enabled ? options.init_scale : 1, 0, 0, 0);
  state_->until_look = options.max_consecutive_skips;
}

GradScaler::GradScaler(GradScaler&& other) noexcept = default;
GradScaler& GradScaler::operator=(GradScaler&& other) noexcept = default;
GradScaler::~GradScaler() = default;

GradScaler::State& GradScaler::state() const {
  if (!state_) fail("{}: this scaler has been moved from; use the one that it was moved to", type);
  return *state_;
}

void GradScaler::set_options(const GradScalerOptions& options) {
  check_options(options);
  options_ = options;
}

void GradScaler::set_growth_factor(double factor) {
  GradScalerOptions changed = options_;
  changed.growth_factor = factor;
  set_options(changed);
}

void GradScaler::set_backoff_factor(double factor) {
  GradScalerOptions changed = options_;
  changed.backoff_factor = factor;
  set_options(changed);
}

void GradScaler::set_growth_interval(std::int64_t interval) {
  GradScalerOptions changed = options_;
  changed.growth_interval = interval;
  set_options(changed);
}

void GradScaler::set_parameter_names(StateDict named_parameters) {
  state().names = std::move(named_parameters);
}

double GradScaler::get_scale(Site site) const { return is_enabled() ? state().scale.item<double>(site) : 1; }
Tensor GradScaler::scale_tensor(Site site) const { return state().scale.clone(site); }

std::int64_t GradScaler::skipped_steps(Site site) const {
  return is_enabled() ? state().skipped_steps.item<std::int64_t>(site) : 0;
}

std::int64_t GradScaler::consecutive_skips(Site site) const {
  return is_enabled() ? state().consecutive_skips.item<std::int64_t>(site) : 0;
}

std::optional<std::string> GradScaler::first_nonfinite(Site site) const {
  if (!state().previous) return {};
  return state().previous->first_nonfinite(state().names, site);
}

StateDict GradScaler::state_dict() const {
  if (!is_enabled()) return {};
  StateDict saved = detail::begin_state(type);
  saved.set("scale", state().scale.clone());
  saved.set("growth_factor", detail::saved_number(options_.growth_factor));
  saved.set("backoff_factor", detail::saved_number(options_.backoff_factor));
  saved.set("growth_interval", detail::saved_count(static_cast<std::size_t>(options_.growth_interval)));
  saved.set("_growth_tracker", state().growth_tracker.clone());
  saved.set("skipped_steps", state().skipped_steps.clone());
  saved.set("consecutive_skips", state().consecutive_skips.clone());
  return saved;
}

void GradScaler::load_state_dict(const StateDict& saved) {
  if (!is_enabled()) return;
  if (saved.empty()) refuse_faults({"it is empty, as that of a disabled scaler is"});
  std::vector<std::string> faults;
  detail::StateReader reader(saved, faults);
  if (!reader.is_of_type(type)) refuse_faults(faults);

  GradScalerOptions options = options_;
  options.init_scale = reader.number("scale").value_or(options.init_scale);
  options.growth_factor = reader.number("growth_factor").value_or(options.growth_factor);
  options.backoff_factor = reader.number("backoff_factor").value_or(options.backoff_factor);
  // Any interval can be saved, also one that stands for "never" and is too large for a double.
  if (const Tensor interval = reader.tensor("growth_interval", {}); interval.defined()) {
    options.growth_interval = interval.dtype() == int64
                                  ? interval.item<std::int64_t>()
                                  : reader.count("growth_interval").value_or(options.growth_interval);
  }
  const std::int64_t tracker = reader.count("_growth_tracker").value_or(0);
  const std::int64_t skipped = reader.count("skipped_steps").value_or(0);
  const std::int64_t consecutive = reader.count("consecutive_skips").value_or(0);
  try {
    check_options(options);
  } catch (const Error& error) {
    reader.note("invalid", "options", text("({})", error.what()));
  }
  reader.finish();
  refuse_faults(faults);

  state().start(options.init_scale, tracker, skipped, consecutive);
  state().until_look = options.max_consecutive_skips - consecutive;
  options_ = options;
}

}  // namespace amp
}  // namespace reel
