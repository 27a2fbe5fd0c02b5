#include "reel/experiment/quantize.hpp"

#include <algorithm>
#include <cmath>

#include "batches.hpp"
#include "config/json_file.hpp"
#include "config/json_lists.hpp"
#include "metrics/evaluate.hpp"
#include "model/int8.hpp"
#include "model/weights.hpp"
#include "predict/test.hpp"
#include "reel/autograd/ops/random.hpp"
#include "reel/core/fail.hpp"
#include "reel/core/generator_scope.hpp"
#include "reel/experiment/run_folder.hpp"
#include "reel/nn/quantize.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

/// Whether samples that were read again become the inputs and the targets that the model knows.
bool encodes_alike(const Experiment& experiment, const TrainedModel& trained) {
  const InputFormat& now = experiment.preprocessing.format();
  const InputFormat& then = trained.preprocessing.format();
  const TargetMeaning& found = experiment.targets.meaning;
  const TargetMeaning& known = trained.targets.meaning;
  const auto close = [](double a, double b) { return std::abs(a - b) <= 1e-4 * (1 + std::abs(b)); };
  return now.shape == then.shape && now.vocabulary == then.vocabulary &&
         experiment.outputs == trained.outputs && found.classes == known.classes &&
         std::ranges::equal(found.mean, known.mean, close) &&
         to_string(experiment.data.encoding) == to_string(trained.encoding);
}

/// The trained model beside the splits that it was trained and scored on.
Experiment with_own_data(TrainedModel trained, const RunFolder& folder, const Registry& registry) {
  Json::Object values = trained.config.object();
  std::erase_if(values, [](const Json::Member& member) {
    return member.key == "device" || member.key == "threads" || member.key == "init_from";
  });
  values.push_back({"device", "cpu"});
  try {
    const GeneratorScope own_numbers(0);  // building a model draws weights
    Experiment experiment = prepare(Config(values, folder.path()), registry);
    if (!encodes_alike(experiment, trained)) fail("it has changed since the run was trained");
    experiment.optimizer = nullptr;
    experiment.preprocessing = trained.preprocessing;
    experiment.model = std::move(trained.model);
    return experiment;
  } catch (const Error& error) {
    fail("cannot calibrate on the data of '{}': {}. Name other samples with --data", folder.path().string(),
         error.what());
  }
}

nn::QuantizationReport quantize_model(Experiment& experiment, std::int64_t samples,
                                      const std::vector<std::string>& skip) {
  const Samples& all = experiment.data.train;
  Generator generator(0);
  const Samples chosen = all.take(randperm(all.size(), {.generator = &generator}).slice(0, 0, samples));
  experiment.precision = float32;
  const auto calibrate = [&] {
    for (const Samples& batch : batches_in_order(chosen, 64))
      outputs_for(experiment, experiment.data.loaded(batch), {});
  };
  return nn::quantize(*experiment.model, calibrate, {skip, residual_branches(*experiment.model)});
}

std::int64_t bytes_of(const nn::Module& model) {
  std::int64_t bytes = 0;
  for (const auto& [name, tensor] : model.state_dict()) bytes += tensor.nbytes();
  return bytes;
}

/// The run's summary, with other metrics in place of its own.
Json with_metrics(const Json& summary, const Json::Object& metrics, const Json& comparison) {
  Json::Object members = summary.object();
  std::erase_if(
      members, [](const Json::Member& member) { return member.key == "validation" || member.key == "test"; });
  members.insert(members.end(), metrics.begin(), metrics.end());
  members.push_back({"quantization", comparison});
  return members;
}

}  // namespace

bool is_quantized_run(const fs::path& run) { return has_int8_weights(RunFolder::open(run).model()); }

QuantizedRun quantize_run(const fs::path& run, const QuantizeRunOptions& options, const Registry& registry) {
  if (options.samples < 1) fail("quantize: {} samples show no range; use 1 or more", options.samples);
  if (options.data.empty() && !options.reading.object().empty())
    fail("quantize: --set says how to read the table of --data; name one, or leave it out");
  const RunFolder folder = RunFolder::open(run);
  if (has_int8_weights(folder.model()))
    fail("'{}' is quantized already; name the run that it was made from", run.string());
  TrainedModel trained = load_trained_model(folder.path(), Device(), registry);
  QuantizedRun result;
  result.config_ = trained.config;
  result.preprocessing_ = read_stored(folder.preprocessing());
  result.input_ = trained.preprocessing.format();
  const Json summary = read_stored(folder.summary());

  Experiment experiment =
      options.data.empty()
          ? with_own_data(std::move(trained), folder, registry)
          : prepare_trial(std::move(trained), options.data, options.reading, registry).experiment;
  Dataset& data = experiment.data;
  if (!options.data.empty()) data.test = data.train;
  const char* split = data.test ? "test" : data.validation ? "validation" : "train";
  const Samples& scored = data.test ? *data.test : data.validation ? *data.validation : data.train;
  const Json before = evaluate_briefly(experiment, scored);
  const std::int64_t bytes_before = bytes_of(*experiment.model);

  const std::int64_t samples = std::min(options.samples, data.train.size());
  const nn::QuantizationReport report = quantize_model(experiment, samples, options.skip);
  Json::Object metrics;
  if (data.validation) metrics.push_back({"validation", evaluate(experiment, *data.validation)});
  if (data.test) metrics.push_back({"test", evaluate(experiment, *data.test)});
  Json::Object left;
  for (const auto& [path, reason] : report.left_in_float) left.push_back({path, reason});
  result.comparison_ = Json::Object{
      {"split", split},
      {"before", before},
      {"after",
       metrics.empty() ? evaluate_briefly(experiment, scored) : brief_part(experiment, metrics.back().value)},
      {"weight_bytes", Json::Object{{"before", bytes_before}, {"after", bytes_of(*experiment.model)}}},
      {"calibration_samples", samples},
      {"quantized", list_of(report.quantized)},
      {"left_in_float", left}};
  result.summary_ = with_metrics(summary, metrics, result.comparison_);
  result.warnings_ = data.warnings;
  const double old_loss = before["loss"].number();
  if (const double loss = result.comparison_["after"]["loss"].number();
      loss > old_loss + std::abs(old_loss) / 4) {
    result.warnings_.push_back(
        text("the loss has risen from {:.4g} to {:.4g}; if rare inputs are far larger than the rest, "
             "calibrate on more samples, or skip the first layer",
             old_loss, loss));
  }
  result.weights_ = experiment.model->state_dict();
  return result;
}

void QuantizedRun::save(const fs::path& folder) const {
  const RunFolder out = RunFolder::create(folder);
  write_json(out.config(), config_);
  write_json(out.preprocessing(), preprocessing_);
  write_json(out.summary(), summary_);
  // Last, since a folder that has weights is taken for a finished run.
  save_int8_weights(weights_, input_, out.model());
}

}  // namespace reel::experiment
