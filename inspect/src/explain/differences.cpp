#include "explain/differences.hpp"

#include <algorithm>
#include <cmath>

#include "explain/replay.hpp"
#include "reel/autograd/thread_modes.hpp"

namespace reel::inspect {
namespace {

using Verdict = LeafCheck::Verdict;

constexpr std::int64_t most_whole = 16;
constexpr std::int64_t most_sampled = 6;
/// For all the runs together, in the unit of `Trace::work`. Counting work, not time, keeps the text the same.
constexpr std::int64_t work_budget = 1'000'000'000;

const char* remark_on(Verdict verdict) {
  switch (verdict) {
    case Verdict::agree: return "they agree";
    case Verdict::kink:
      return "there is a kink or a jump at or near this point, so there is no one slope, and backward has "
             "made a choice";
    case Verdict::unclear:
      return "cannot tell: rounding drowns the differences, kinks lie too close, or a value is not finite; "
             "try float64";
    default:
      return "they DIFFER: a path is off the tape (detach, item, no_grad), a hook or padding_idx has changed "
             "the gradient, "
             "or a derivative is wrong";
  }
}

/// All of a small leaf; else the largest gradient, and others at even steps.
std::vector<std::int64_t> elements_to_check(const Tensor& gradient, std::int64_t affordable) {
  const std::int64_t size = gradient.numel();
  const std::int64_t count = std::min(size <= most_whole ? size : most_sampled, affordable);
  std::vector<std::int64_t> elements;
  elements.reserve(count);
  for (std::int64_t i = 0; i < count; ++i) elements.push_back((2 * i + 1) * size / (2 * count));
  if (count == 0 || count == size) return elements;
  const auto largest = gradient.abs().argmax().item<std::int64_t>();
  elements[largest * count / size] = largest;
  return elements;
}

class Differ {
 public:
  Differ(const std::function<Tensor()>& function, const Trace& trace, const Pass& pass,
         const RandomState& random)
      : function_(function), trace_(trace), pass_(pass), random_(random) {}

  Replayed run(const Nudge* nudge) const { return replay(function_, trace_, pass_, random_, nudge); }

  void check(const ReachedLeaf& leaf, std::int64_t affordable, LeafCheck& check) const {
    std::vector<std::pair<double, double>> values_and_gradients;
    double largest = 0;
    {
      const detail::Unwatched unwatched;
      check.elements = elements_to_check(leaf.gradient, affordable);
      for (const std::int64_t element : check.elements) {
        const auto at = [&](const Tensor& x) { return x.reshape({-1}).select(0, element).item<double>(); };
        values_and_gradients.emplace_back(at(leaf.leaf), at(leaf.gradient));
        largest = std::max(largest, std::abs(values_and_gradients.back().second));
      }
    }
    check.verdict = Verdict::agree;
    for (std::size_t i = 0; i < check.elements.size(); ++i) {
      const auto [value, gradient] = values_and_gradients[i];
      const Slope slope = settled_slope({leaf, check.elements[i], first_step(value)}, gradient, largest);
      check.differences.push_back(slope.central);
      check.verdict = std::max(check.verdict, slope.verdict);
    }
    check.remark = remark_on(check.verdict);
    if (check.verdict == Verdict::differ && pass_.epsilon >= epsilon_of(float16))
      check.remark += "; or, most likely here, 16 bits have rounded a gradient away";
  }

 private:
  struct Slope {
    double central;
    Verdict verdict;
    double gap = 0;    ///< between the slopes on the two sides
    double noise = 0;  ///< what rounding may add to a slope
  };

  /// A power of two that balances rounding against curvature.
  double first_step(double value) const {
    const double size = std::isfinite(value) ? std::max(1.0, std::abs(value)) : 1;
    return std::exp2(std::round(std::log2(std::min(0.125, 2 * std::cbrt(pass_.epsilon)) * size)));
  }

  /// One step may mislead, by a curve, a kink or a pole within it, or by rounding. So any verdict but
  /// agreement needs two steps that tell the same.
  Slope settled_slope(Nudge nudge, double gradient, double largest) const {
    Slope slope = slope_for(nudge, gradient, largest);
    std::optional<Slope> kink;
    for (int attempt = 0; attempt < 5 && slope.verdict != Verdict::agree; ++attempt) {
      nudge.by /= 8;
      const Slope finer = slope_for(nudge, gradient, largest);
      if (finer.verdict == Verdict::unclear && std::isfinite(slope.central)) break;
      const double error = std::abs(slope.central - gradient);
      // A curve's error falls with the square of the step, and so can be taken out.
      const double extrapolated = finer.central + (finer.central - slope.central) / 63;
      if (finer.verdict == Verdict::agree) return finer;
      if (std::abs(extrapolated - gradient) < error / 1000) return {extrapolated, Verdict::agree};
      const bool is_steady = std::abs(finer.central - slope.central) < error / 10;
      if (is_steady && slope.verdict == Verdict::differ && finer.gap < error / 2) return slope;
      // A finer step may yet pass the kink by.
      const bool jumps = std::abs(finer.central) > 6 * std::abs(slope.central);
      const bool stays_bent = slope.gap > error / 2 && finer.gap > std::max(slope.gap / 2, 4 * finer.noise);
      if (!kink && (jumps || stays_bent)) kink = {slope.central, Verdict::kink};
      slope = finer;
    }
    return slope.verdict == Verdict::agree ? slope : kink.value_or(Slope{slope.central, Verdict::unclear});
  }

  Slope slope_for(const Nudge& up, double gradient, double largest) const {
    const Nudge down{up.leaf, up.element, -up.by};
    const Replayed above = run(&up);
    const Replayed below = run(&down);
    const double central = (above.value - below.value) / (above.moved - below.moved);
    if (!std::isfinite(central) || !std::isfinite(gradient)) return {central, Verdict::unclear};

    const double size = std::max(largest, std::abs(central));
    const double tolerance = std::clamp(8 * std::sqrt(pass_.epsilon), 1e-5, 0.05) *
                             std::max({std::abs(gradient), std::abs(central), size / 10});
    const double error = std::abs(central - gradient);
    const double noise = 2 * pass_.epsilon * std::max(std::abs(above.value), std::abs(below.value)) / up.by;
    const double right = (above.value - pass_.value) / above.moved;
    const double left = (below.value - pass_.value) / below.moved;
    if (error <= tolerance) return {central, Verdict::agree};
    if (error <= tolerance + noise) {
      // A gradient that is zero but for rounding has no size to hold the noise against.
      const bool is_zero = largest <= noise / 100 && noise < 1e-3;
      return {central, noise <= size / 100 || is_zero ? Verdict::agree : Verdict::unclear};
    }
    return {central, Verdict::differ, std::abs(left - right), noise};
  }

  const std::function<Tensor()>& function_;
  const Trace& trace_;
  const Pass& pass_;
  const RandomState& random_;
};

}  // namespace

std::vector<LeafCheck> check_by_differences(const std::function<Tensor()>& function, const Trace& trace,
                                            const Pass& pass, const RandomState& random) {
  const Differ differ(function, trace, pass, random);
  const std::int64_t affordable =
      work_budget / (2 * std::max<std::int64_t>(1, trace.work * std::ssize(pass.leaves)));
  const char* obstacle = nullptr;
  if (affordable == 0) {
    obstacle = "not checked: the program is too large to run again for each leaf";
  } else if (!std::isfinite(pass.value)) {
    obstacle = "not checked: the result is not finite";
  } else if (differ.run(nullptr).value != pass.value) {
    obstacle = "not checked: the function gives another value when it runs again, as after an update";
  }

  std::vector<LeafCheck> checks;
  for (const ReachedLeaf& leaf : pass.leaves) {
    LeafCheck& check = checks.emplace_back();
    check.gradient = leaf.gradient;
    if (obstacle) {
      check.remark = obstacle;
    } else if (leaf.gradient.numel() == 0) {
      check.remark = "not checked: it has no elements";
    } else if (!leaf.first_read) {
      check.remark = "not checked: no op of this run has read it";
    } else {
      differ.check(leaf, affordable, check);
    }
  }
  return checks;
}

}  // namespace reel::inspect
