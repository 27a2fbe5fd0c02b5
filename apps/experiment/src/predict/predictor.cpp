#include "reel/experiment/predictor.hpp"

#include <algorithm>
#include <cmath>

#include "config/wording.hpp"
#include "csv/row.hpp"
#include "images/image_store.hpp"
#include "metrics/answers.hpp"
#include "model/int8.hpp"
#include "model/outputs.hpp"
#include "precision.hpp"
#include "predict/inputs.hpp"
#include "reel/amp/autocast.hpp"
#include "reel/autograd/modes.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/image.hpp"
#include "reel/experiment/lengths.hpp"

namespace reel::experiment {
namespace {

/// Joins what `compute(inputs, lengths)` gives for batch after batch.
template <class Compute>
Tensor in_batches(const Tensor& inputs, const Tensor& lengths, const Compute& compute) {
  constexpr std::int64_t batch_size = 256;
  std::vector<Tensor> parts;
  for (std::int64_t first = 0; first < inputs.size(0); first += batch_size) {
    const auto part = [&](const Tensor& all) {
      return all.defined() ? all.slice(0, first, first + batch_size) : all;
    };
    parts.push_back(compute(part(inputs), part(lengths)));
  }
  return cat(parts);
}

}  // namespace

Predictor::Predictor(const std::filesystem::path& run, const PredictorOptions& options,
                     const Registry& registry)
    : trained_(load_trained_model(run, options.device, registry)),
      precision_(usable_precision(trained_)),
      threshold_(options.threshold) {
  const TargetFormat& targets = trained_.targets;
  if (targets.task == Task::classification || chooses_one_class(targets))
    class_names_ =
        numbered_names(targets.meaning.classes, targets.task == Task::binary ? 2 : trained_.outputs);
  if (is_table(trained_.encoding))
    table_ = std::make_shared<const TableEncoding>(TableEncoding::from_json(trained_.encoding["columns"]));
  if (!threshold_) return;
  if (!(*threshold_ >= 0 && *threshold_ <= 1))
    fail("the threshold is {}; give a probability, from 0 to 1", *threshold_);
  if (targets.task != Task::binary && class_names_.size() != 2) {
    fail("a threshold needs two classes, or yes-or-no targets, and this model predicts {}; leave it out",
         class_names_.empty() ? "numbers" : text("{} classes", class_names_.size()));
  }
}

Tensor Predictor::forward(const Tensor& inputs, const Tensor& lengths) const {
  const NoGrad paused;
  const LengthsScope scope(lengths, inputs.size(1));
  const Tensor prepared = trained_.preprocessing(inputs);
  const amp::Autocast casting(precision_);
  return (*trained_.model)(prepared);
}

BatchPrediction Predictor::predict_inputs(const Tensor& inputs, const Tensor& lengths) const {
  const Samples samples = checked_inputs(inputs, lengths, trained_.preprocessing.format());
  TargetFormat targets = trained_.targets;
  if (targets.is_per_step) targets.shape[0] = samples.input.size(1);
  const Tensor rows =
      in_batches(samples.input, samples.lengths, [&](const Tensor& part, const Tensor& its_lengths) {
        return output_rows(forward(part, its_lengths), targets).to(Device(), float32);
      });
  const auto by_sample = [&](const Tensor& values) { return values.reshape({samples.size(), -1}); };
  if (targets.task == Task::regression) return {by_sample(in_original_units(rows, targets.meaning))};

  const Tensor chances = probabilities_of(rows, targets.task, trained_.gives_probabilities);
  const auto is_yes = [&](const Tensor& chance) { return threshold_ ? chance >= *threshold_ : chance > 0.5; };
  if (targets.task == Task::binary) {
    return {by_sample(is_yes(chances).to(float64)),
            chooses_one_class(targets) ? cat({1 - chances, chances}, 1) : by_sample(chances)};
  }
  const Tensor chosen = threshold_ ? is_yes(chances.select(1, 1)) : rows.argmax(1);
  return {by_sample(chosen.to(float64)), targets.has_one_row() ? chances : Tensor()};
}

Tensor Predictor::layer_for_inputs(const std::string& layer, const Tensor& inputs, const Tensor& lengths) {
  std::vector<std::string> names;
  for (const auto& [name, module] : trained_.model->named_modules()) {
    if (!name.empty()) names.push_back(name);
  }
  if (std::ranges::count(names, layer) == 0)
    fail("the model has no layer {}; its layers are: {}", excerpt(layer), list_names(names));
  const Samples samples = checked_inputs(inputs, lengths, trained_.preprocessing.format());
  Tensor seen;
  const HookHandle hook = trained_.model->get_submodule(layer).register_forward_hook(
      [&](nn::Module&, const Tensor&, const Tensor& output) {
        seen = dequantized_output(*trained_.model, layer, output).to(Device(), float32).clone();
      });
  const std::shared_ptr<void> remover(nullptr, [&](void*) { hook.remove(); });
  return in_batches(samples.input, samples.lengths, [&](const Tensor& part, const Tensor& its_lengths) {
    seen = Tensor();
    forward(part, its_lengths);
    if (!seen.defined() || seen.dim() == 0 || seen.size(0) != part.size(0))
      fail("the layer {} gives no output of its own for each sample; name another", excerpt(layer));
    return seen;
  });
}

Prediction Predictor::predict_one(const Tensor& input) const {
  const BatchPrediction batch = predict_inputs(input, {});
  Prediction prediction{.values = batch.values.to_vector<double>()};
  if (batch.probabilities.defined()) prediction.probabilities = batch.probabilities.to_vector<double>();
  if (chooses_one_class(trained_.targets)) prediction.label = class_names_[std::lround(prediction.values[0])];
  return prediction;
}

Tensor Predictor::encode(const Row& row, std::vector<std::string>& unseen) const {
  if (!table_) fail("the model was not trained on a table, so it takes no row; give it an image or a batch");
  constexpr std::int64_t only_row[] = {0};
  UnseenCounts counts;
  const Tensor packed =
      table_->pack(columns_of(row, *table_, trained_.encoding["reading"]), only_row, counts);
  for (std::size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0) unseen.push_back(table_->features()[i].name);
  }
  return table_->unpack(packed);
}

Prediction Predictor::predict(const Row& row) const {
  std::vector<std::string> unseen;
  Prediction prediction = predict_one(encode(row, unseen));
  prediction.unseen = std::move(unseen);
  return prediction;
}

Tensor Predictor::layer_output_for_row(const std::string& layer, const Row& row) {
  std::vector<std::string> unseen;
  return layer_for_inputs(layer, encode(row, unseen), {}).select(0, 0);
}

BatchPrediction Predictor::predict_batch(const Tensor& inputs, const Tensor& lengths) const {
  if (table_)
    fail("the model was trained on a table, whose cells it finds by name; use predict for each row");
  return predict_inputs(inputs, lengths);
}

Tensor Predictor::layer_output(const std::string& layer, const Tensor& inputs, const Tensor& lengths) {
  if (table_)
    fail("the model was trained on a table, whose cells it finds by name; use layer_output_for_row");
  return layer_for_inputs(layer, inputs, lengths);
}

Prediction Predictor::predict_image(const Tensor& pixels) const {
  const ImageFit fit = ImageFit::of_run(trained_.encoding, trained_.preprocessing.format());
  return predict_one(fit(data::convert_image(pixels, data::ImageMode::unchanged)).unsqueeze(0));
}

}  // namespace reel::experiment
