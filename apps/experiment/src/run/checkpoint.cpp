#include "run/checkpoint.hpp"

#include <map>

#include "batches.hpp"
#include "checksum.hpp"
#include "reel/autograd/ops/creation.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/files.hpp"

namespace reel::experiment {
namespace {

constexpr const char* version_key = "reel.format_version";
constexpr const char* config_key = "reel.config";
constexpr const char* checksum_key = "reel.checksum";

/// safetensors has none of its own, so a changed weight would pass. It goes by name, whatever the file's
/// order.
std::string checksum_of(const StateDict& tensors, const std::string& config) {
  std::uint32_t checksum = crc32c(config);
  for (const auto& [name, tensor] : std::map(tensors.begin(), tensors.end()))
    checksum = crc32c(tensor, crc32c(text("{} {} {}", name, tensor.dtype(), tensor.shape()), checksum));
  return text("{:08x}", checksum);
}

/// Calls `visit(prefix, part)` for each part that has a `state_dict`.
template <class AnyExperiment, class Visit>
void for_each_part(AnyExperiment& experiment, const Visit& visit) {
  visit("model.", *experiment.model);
  visit("optimizer.", *experiment.optimizer);
  if (experiment.schedule.each_step) visit("schedule.", *experiment.schedule.each_step);
  if (experiment.schedule.each_validation) visit("plateau.", *experiment.schedule.each_validation);
  visit("scaler.", experiment.scaler);
}

/// Calls `visit(name, number)`.
template <class Visit>
void for_each_count(TrainingState& state, const Visit& visit) {
  visit("step", state.step);
  visit("records", state.records);
  visit("validated_step", state.validated_step);
  visit("scaled_steps", state.scaled_steps);
}

}  // namespace

std::uint32_t checksum_of(const Dataset& dataset, bool with_test) {
  if (dataset.source.empty()) return dataset.checksum;  // generated, with last bits that follow the CPU
  std::uint32_t checksum = dataset.checksum;
  const auto add = [&](const Samples& split, std::int64_t overlap) {
    for (const Samples& batch : batches_in_order(split, 1024, overlap))
      checksum = crc32c(batch.input, crc32c(batch.target, crc32c(batch.lengths, checksum)));
  };
  add(dataset.train, dataset.overlap);
  if (dataset.validation) add(*dataset.validation, 1);
  if (with_test && dataset.test) add(*dataset.test, 1);
  return checksum;
}

StateDict trained_state(const Experiment& experiment) {
  StateDict tensors;
  for_each_part(experiment,
                [&](const char* prefix, const auto& part) { tensors.update(part.state_dict(), prefix); });
  return tensors;
}

void load_trained_state(Experiment& experiment, const StateDict& tensors) {
  for_each_part(experiment,
                [&](const char* prefix, auto& part) { part.load_state_dict(tensors.under(prefix)); });
}

void save_checkpoint(const Experiment& experiment, TrainingState& state, const std::filesystem::path& file) {
  const RandomState random = default_generator().get_state();
  StateDict tensors{{"seconds", tensor(state.seconds, {.dtype = float64})},
                    {"data_checksum", tensor(std::int64_t{state.data_checksum})},
                    {"losses", state.losses.state()},
                    {"random.seed", tensor(static_cast<std::int64_t>(random.seed))},
                    {"random.offset", tensor(static_cast<std::int64_t>(random.offset))}};
  for_each_count(state, [&](const char* name, std::int64_t count) { tensors.set(name, tensor(count)); });
  tensors.update(trained_state(experiment));
  tensors.update(state.best.state_dict(), "best.");
  const std::string config = to_string(experiment.config);
  data::save(tensors, file,
             {.metadata = {{version_key, std::to_string(checkpoint_format_version)},
                           {config_key, config},
                           {checksum_key, checksum_of(tensors, config)}}});
}

Checkpoint::Checkpoint(const std::filesystem::path& file) {
  data::Metadata metadata;
  try {
    metadata = data::load_metadata(file);
    tensors_ = data::load(file);
  } catch (const Error& error) {
    fail("its checkpoint is damaged ({})", error.what());
  }
  if (!metadata.contains(version_key) || !metadata.contains(config_key))
    fail("'{}' is damaged, or is no checkpoint", file.string());
  if (metadata[version_key] != std::to_string(checkpoint_format_version)) {
    fail("'{}' has the format version {}, and this reel reads {}", file.string(), Json(metadata[version_key]),
         checkpoint_format_version);
  }
  if (metadata[checksum_key] != checksum_of(tensors_, metadata[config_key]))
    fail("'{}' is damaged, as its contents do not match its checksum", file.string());
  config_ = Json::parse(metadata[config_key]);
}

TrainingState Checkpoint::restore(Experiment& experiment) const {
  const auto count = [&](const char* name) { return tensors_.at(name).item<std::int64_t>(); };
  TrainingState state{.seconds = tensors_.at("seconds").item<double>(),
                      .data_checksum = static_cast<std::uint32_t>(count("data_checksum"))};
  state.losses.set_state(tensors_.at("losses"));
  for_each_count(state, [&](const char* name, std::int64_t& number) { number = count(name); });
  load_trained_state(experiment, tensors_);
  state.best.load_state_dict(tensors_.under("best."));
  default_generator().set_state(
      {static_cast<std::uint64_t>(count("random.seed")), static_cast<std::uint64_t>(count("random.offset"))});
  return state;
}

}  // namespace reel::experiment
