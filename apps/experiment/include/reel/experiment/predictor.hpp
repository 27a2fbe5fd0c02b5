#pragma once

#include <concepts>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "reel/experiment/trained_model.hpp"

namespace reel::experiment {

/// A table's cell: a number, or text as the training file had it. "" and NaN are missing.
struct Cell {
  Cell(std::string text) : value(std::move(text)) {}
  Cell(const char* text) : value(text) {}
  template <class Number>
    requires std::floating_point<Number> || Integer<Number>
  Cell(Number number) : value(static_cast<double>(number)) {}

  std::variant<double, std::string> value;
};

/// Cells by their columns' names. Those that the model does not use are passed over.
using Row = std::map<std::string, Cell>;

/// What a model says of one sample.
struct Prediction {
  /// The chosen class, where the model chooses one.
  std::string label = {};
  /// One for each of `class_names()`, or for each of several yes-or-no targets.
  std::vector<double> probabilities = {};
  /// The numbers in their original units, the 0 or 1 of each yes-or-no, or the positions of chosen classes.
  std::vector<double> values = {};
  /// The columns whose category training never saw. Such a cell counts as missing.
  std::vector<std::string> unseen = {};
};

/// What a model says of a batch, as float64 on the CPU, with a row for each sample.
struct BatchPrediction {
  /// As a Prediction's.
  Tensor values;
  /// Undefined for numbers, and for classes at several positions of a sample.
  Tensor probabilities = {};
};

/// The options of Predictor.
struct PredictorOptions {
  /// Where the model runs. A quantized one needs the CPU.
  Device device = {};
  /// From this probability on, a yes-or-no is yes, or the second of two classes is chosen.
  std::optional<double> threshold = {};
};

class TableEncoding;
struct FilePredictions;
struct PredictFileOptions;

/// A finished run's model behind its preprocessing. Threads may call its const methods at once.
class Predictor {
 public:
  /// Loads the run, as `load_trained_model` does.
  explicit Predictor(const std::filesystem::path& run, const PredictorOptions& options = {},
                     const Registry& registry = Registry::built_in());

  /// For a run on a table.
  Prediction predict(const Row& row) const;
  /// For a run on images: uint8 [channels, height, width] of any size, gray or in colour.
  Prediction predict_image(const Tensor& pixels) const;
  /// For any run but one on a table: inputs [samples, ...] as its data stored them, such as bytes for pixels.
  BatchPrediction predict_batch(const Tensor& inputs, const Tensor& lengths = {}) const;
  /// The output of the layer of that name, such as "2", for such inputs: float32 on the CPU.
  Tensor layer_output(const std::string& layer, const Tensor& inputs, const Tensor& lengths = {});

  /// The same for a row, without the samples' dimension.
  Tensor layer_output_for_row(const std::string& layer, const Row& row);

  /// Empty unless the model chooses a class.
  const std::vector<std::string>& class_names() const { return class_names_; }
  /// The model, with all else that the run has stored.
  const TrainedModel& trained() const { return trained_; }

 private:
  friend FilePredictions predict_file(Predictor&, const std::filesystem::path&, const PredictFileOptions&);

  // These also take a table's rows, encoded.
  BatchPrediction predict_inputs(const Tensor& inputs, const Tensor& lengths) const;
  Tensor layer_for_inputs(const std::string& layer, const Tensor& inputs, const Tensor& lengths);
  Tensor encode(const Row& row, std::vector<std::string>& unseen) const;
  Tensor forward(const Tensor& inputs, const Tensor& lengths) const;
  Prediction predict_one(const Tensor& input) const;

  TrainedModel trained_;
  DType precision_;
  std::optional<double> threshold_;
  std::vector<std::string> class_names_;
  std::shared_ptr<const TableEncoding> table_;
};

}  // namespace reel::experiment
