#include <algorithm>

#include "batches.hpp"
#include "metrics/answers.hpp"
#include "predict/input_file.hpp"
#include "reel/autograd/ops/arranging.hpp"
#include "reel/core/fail.hpp"
#include "text_table.hpp"

namespace reel::experiment {
namespace {

void add_names(std::vector<std::string>& all, const char* prefix, const std::vector<std::string>& names,
               std::int64_t count) {
  for (const std::string& name :
       numbered_names(std::ssize(names) == count ? names : std::vector<std::string>(), count))
    all.push_back(text("{}_{}", prefix, name));
}

void add_predictions(FilePredictions& result, const Predictor& predictor, const Tensor& values,
                     const Tensor& chances) {
  const TargetFormat& targets = predictor.trained().targets;
  result.array = (chances.defined() ? chances : values).to(float32);
  if (chooses_one_class(targets)) {
    FilePredictions::TextColumn labels{"prediction", {}};
    for (const std::int64_t label : values.to_vector<std::int64_t>())
      labels.cells.push_back(predictor.class_names()[label]);
    result.texts.push_back(std::move(labels));
    result.numbers = chances;
    add_names(result.number_names, "probability", predictor.class_names(), chances.size(1));
    return;
  }
  result.numbers = chances.defined() ? cat({values, chances}, 1) : values;
  if (values.size(1) == 1) {
    result.number_names = {"prediction"};
  } else {
    add_names(result.number_names, "prediction", targets.meaning.names, values.size(1));
  }
  if (chances.defined())
    add_names(result.number_names, "probability", targets.meaning.names, chances.size(1));
}

}  // namespace

FilePredictions predict_file(Predictor& predictor, const std::filesystem::path& input,
                             const PredictFileOptions& options) {
  const InputFile file = read_input_file(input, predictor.trained(), options);
  FilePredictions result{.texts = file.texts, .warnings = file.data.warnings};
  std::vector<Tensor> values;
  std::vector<Tensor> chances;
  for (const Samples& stored : batches_in_order(file.data.train, 256)) {
    const Samples batch = file.data.loaded(stored);
    const BatchPrediction part =
        options.layer.empty()
            ? predictor.predict_inputs(batch.input, batch.lengths)
            : BatchPrediction{predictor.layer_for_inputs(options.layer, batch.input, batch.lengths)};
    values.push_back(part.values);
    if (part.probabilities.defined()) chances.push_back(part.probabilities);
  }
  if (options.layer.empty()) {
    add_predictions(result, predictor, cat(values), chances.empty() ? Tensor() : cat(chances));
  } else {
    result.array = cat(values);
    result.numbers = result.array.reshape({result.array.size(0), -1}).to(float64);
    add_names(result.number_names, "output", {}, result.numbers.size(1));
  }
  // A kept column may have a name of the predictions', as when a file of them is predicted again.
  for (std::size_t i = 0; i < file.texts.size(); ++i) {
    std::string& name = result.texts[i].name;
    if (name == "prediction" || std::ranges::count(result.number_names, name) > 0) name += "_kept";
  }
  return result;
}

std::string FilePredictions::to_csv() const {
  TextRow cells;
  for (const TextColumn& column : texts) cells.push_back(column.name);
  cells.insert(cells.end(), number_names.begin(), number_names.end());
  std::string lines = csv_line(cells);
  const Tensor dense = numbers.contiguous();
  const auto* next = dense.data_ptr<double>();
  for (std::int64_t row = 0; row < numbers.size(0); ++row) {
    cells.clear();
    for (const TextColumn& column : texts) cells.push_back(column.cells[row]);
    for (std::size_t i = 0; i < number_names.size(); ++i) cells.push_back(text("{:.9g}", *next++));
    lines += csv_line(cells);
  }
  return lines;
}

}  // namespace reel::experiment
