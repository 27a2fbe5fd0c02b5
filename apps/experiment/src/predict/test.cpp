#include "predict/test.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "batches.hpp"
#include "config/conform.hpp"
#include "config/json_file.hpp"
#include "csv/table_data.hpp"
#include "data/idx_folder.hpp"
#include "data/targets.hpp"
#include "images/image_folder.hpp"
#include "metrics/evaluate.hpp"
#include "model/outline.hpp"
#include "precision.hpp"
#include "predict/inputs.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/unicode.hpp"
#include "reel/experiment/new_data.hpp"
#include "reel/experiment/run_folder.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

/// Reads new samples for a trained model, into the `train` of a data set.
class TestReader {
 public:
  TestReader(const TrainedModel& trained, const Registry& registry)
      : trained_(trained), registry_(registry) {}

  Dataset read(const fs::path& path, const Json& reading) {
    if (is_table(trained_.encoding)) return read_table(path, reading);
    std::error_code ignored;
    const bool has_classes = !trained_.targets.meaning.classes.empty();
    const bool may_be_images = is_directory(path, ignored) && !is_idx_folder(path) && has_classes;
    return is_image_folder(trained_.encoding) || may_be_images ? read_images(path) : read_as_trained(path);
  }

  Json::Object counts;
  std::optional<std::int64_t> ignored_label;

 private:
  Dataset read_table(const fs::path& path, const Json& reading) {
    Dataset dataset{
        .task = trained_.targets.task, .meaning = trained_.targets.meaning, .encoding = trained_.encoding};
    CsvFile file(path, checked_reading(reading), trained_.encoding["reading"]);
    MoreRows rows = read_more_rows(file, dataset);
    dataset.train = rows.samples;
    dataset.warnings = file.warnings;
    counts = std::move(rows.counts);
    attach_table(dataset);
    return dataset;
  }

  Dataset read_images(const fs::path& path) {
    std::int64_t left_out = 0;
    Dataset dataset =
        read_more_images(path, ImageFit::of_run(trained_.encoding, trained_.preprocessing.format()),
                         trained_.targets.meaning.classes, left_out);
    if (trained_.targets.task == Task::binary && !trained_.targets.is_input)
      dataset.train.target = dataset.train.target.to(float32);
    counts = {{"images_of_unseen_class", left_out}};
    return dataset;
  }

  /// The run's own options with another path; a file of arrays serves any run.
  Json data_options(const fs::path& path) const {
    Json options = trained_.config["data"];
    const std::string extension = extension_of(path);
    if (extension == ".npz" || extension == ".safetensors")
      options = Json::Object{{"type", "arrays"}, {"target", options["target"]}};
    if (!options.contains("path") && options["type"].string() != "arrays")
      fail("data of the type {} comes from no file; give an .npz file with x and y", options["type"]);
    options.slot("path") = absolute(path).string();
    if (const std::u32string& vocabulary = trained_.preprocessing.format().vocabulary; !vocabulary.empty()) {
      options.slot("vocabulary") = data::to_utf8(vocabulary);
      options.slot("validation_fraction") = 0;
    }
    return options;
  }

  Dataset read_as_trained(const fs::path& path) {
    const Json& config = trained_.config;
    Json values =
        conform(Config(Json::Object{
                    {"data", data_options(path)}, {"model", config["model"]}, {"loss", config["loss"]}}),
                registry_.config_schema());
    const Section root(values, "");
    Generator generator;
    Dataset dataset =
        registry_.data.make(root.section("data"), DataContext{generator, trained_.targets.task});
    if (dataset.test) dataset.train = *std::exchange(dataset.test, std::nullopt);
    dataset.validation.reset();
    const InputFormat& input = trained_.preprocessing.format();
    dataset.train = batches_in_order(dataset.train, dataset.train.size(), dataset.overlap).front();
    if (!dataset.load) {
      const Samples checked = checked_inputs(dataset.train.input, dataset.train.lengths, input);
      dataset.train.input = checked.input;
    }
    const TargetFormat& wanted = trained_.targets;
    if (wanted.has_labels()) dataset.classes = trained_.outputs;
    const TargetFormat found = settle_targets(dataset, root.section("data"), root.section("loss"),
                                              wanted.task, outline_of(model_layers(root)));
    if (found.shape != wanted.shape || found.is_soft != wanted.is_soft ||
        (found.is_soft && found.classes != wanted.classes))
      fail("'{}' has targets of {} for each sample, unlike those that the model learnt, {}", path.string(),
           found.shape, wanted.shape);
    ignored_label = found.ignored_label;
    return dataset;
  }

  const TrainedModel& trained_;
  const Registry& registry_;
};

}  // namespace

Json stored_metrics(const fs::path& run) {
  const Json summary = read_stored(RunFolder::open(run).summary());
  const char* split = summary.contains("test") ? "test" : "validation";
  if (!summary.contains(split))
    fail("'{}' had neither a test nor a validation split; name some data to test it on", run.string());
  Json::Object metrics = summary[split].object();
  metrics.insert(metrics.begin(), {"split", split});
  return metrics;
}

Trial prepare_trial(TrainedModel trained, const fs::path& data, const Json& reading,
                    const Registry& registry) {
  TestReader reader(trained, registry);
  Experiment experiment{.config = trained.config,
                        .device = trained.device,
                        .data = reader.read(data, reading),
                        .preprocessing = trained.preprocessing,
                        .targets = trained.targets,
                        .mean_target = trained.mean_target,
                        .plan = {.batch_size = trained.config["train"]["batch_size"].integer()},
                        .shuffler = Generator(),
                        .model = std::move(trained.model),
                        .outputs = trained.outputs,
                        .precision = usable_precision(trained)};
  experiment.targets.ignored_label = reader.ignored_label;
  Json loss = conform_part("loss", trained.config["loss"], schema::typed(registry.losses.types()));
  experiment.loss = registry.losses.make(
      Section(loss, "loss"),
      LossContext{experiment.targets, trained.outputs, trained.mean_target, trained.device});
  return {std::move(experiment), reader.counts};
}

TestResult test(const fs::path& run, const fs::path& data, const TestOptions& options,
                const Registry& registry) {
  const auto [experiment, counts] =
      prepare_trial(load_trained_model(run, options.device, registry), data, options.reading, registry);
  Json::Object metrics = evaluate(experiment, experiment.data.train);
  metrics.insert(metrics.begin(), {"samples", experiment.data.train.size()});
  std::ranges::copy(counts, std::back_inserter(metrics));
  return {metrics, experiment.data.warnings};
}

}  // namespace reel::experiment
