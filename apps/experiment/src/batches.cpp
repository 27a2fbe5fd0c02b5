#include "batches.hpp"

#include "model/outputs.hpp"
#include "reel/amp/autocast.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/experiment/lengths.hpp"

namespace reel::experiment {
namespace {

Tensor counted_places(const TargetFormat& format, const Samples& samples, const Tensor& rows) {
  Tensor counts;
  if (format.is_per_step && samples.lengths.defined()) {
    const Tensor steps = ~padding_mask(samples.lengths, format.shape[0]).view({-1, 1});
    counts = steps.expand({-1, rows.size(0) / steps.size(0)}).flatten();
  }
  if (format.ignored_label) {
    const Tensor is_label = rows != *format.ignored_label;
    counts = counts.defined() ? counts & is_label : is_label;
  }
  return counts.defined() ? nonzero(counts).flatten() : Tensor();
}

}  // namespace

Targets targets_of(const Experiment& experiment, const Samples& samples) {
  const TargetFormat& format = experiment.targets;
  const Tensor all = format.is_input ? experiment.preprocessing(samples.input) : samples.target;
  Targets targets{.rows =
                      format.has_labels() ? all.flatten().to(int64) : all.reshape({-1, format.row_size()})};
  if (const Tensor places = counted_places(format, samples, targets.rows); places.defined()) {
    targets.rows = targets.rows.index_select(0, places.to(all.device()));
    targets.places = places.to(experiment.device);
  }
  const Tensor& label_weights = experiment.loss.label_weights;
  targets.weight = label_weights.defined() ? label_weights.index_select(0, targets.rows).sum().item<double>()
                                           : static_cast<double>(targets.rows.size(0));
  targets.rows = targets.rows.to(experiment.device);
  return targets;
}

Tensor outputs_for(const Experiment& experiment, const Samples& samples, const Targets& targets) {
  // A text's last window is padded too, but only its loss need know.
  const bool has_lengths = experiment.preprocessing.format().has_lengths;
  const LengthsScope lengths(has_lengths ? samples.lengths : Tensor(), samples.input.size(1));
  const Tensor inputs = experiment.preprocessing(samples.input);
  const amp::Autocast casting(experiment.precision);
  Tensor rows = output_rows((*experiment.model)(inputs), experiment.targets);
  if (targets.places.defined()) rows = rows.index_select(0, targets.places);
  return experiment.precision == float32 ? rows : rows.to(float32);
}

std::vector<Samples> batches_in_order(const Samples& split, std::int64_t batch_size, std::int64_t overlap) {
  std::vector<Samples> batches;
  for (std::int64_t first = 0; first < split.size(); first += batch_size * overlap) {
    const auto part = [&](const Tensor& all) {
      return all.defined() ? all.slice(0, first, first + batch_size * overlap, overlap) : Tensor();
    };
    batches.push_back({part(split.input), part(split.target), part(split.lengths), part(split.ids)});
  }
  return batches;
}

}  // namespace reel::experiment
