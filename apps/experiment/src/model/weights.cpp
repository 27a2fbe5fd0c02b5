#include "model/weights.hpp"

#include <algorithm>

#include "config/json_path.hpp"
#include "patterns.hpp"
#include "reel/core/fail.hpp"
#include "reel/data/files.hpp"
#include "reel/data/unicode.hpp"
#include "reel/experiment/quantize.hpp"
#include "reel/experiment/run_folder.hpp"

namespace reel::experiment {
namespace {

constexpr const char* version_key = "reel.format_version";
constexpr const char* int8_key = "reel.int8_version";
constexpr const char* input_key = "reel.preprocessing";

struct InitFrom {
  std::filesystem::path file;
  Json skip;

  explicit InitFrom(const Json& given) {
    const bool is_object = given.kind() == Json::Kind::object;
    file = (is_object ? given["path"] : given).string();
    if (is_object) skip = given["skip"];
    std::error_code ignored;
    if (is_directory(file, ignored)) file = RunFolder::open(file).model();
  }
};

/// Tools that refuse to save one tensor twice keep only one name of tied weights.
void add_tied_names(StateDict& given, const StateDict& own) {
  for (const auto& [name, tensor] : own) {
    if (given.contains(name) || tensor.numel() == 0) continue;
    for (const auto& [other, tied] : own) {
      if (tied.data_ptr() == tensor.data_ptr() && given.contains(other)) given.set(name, given.at(other));
    }
  }
}

/// Older published weights lack a batch norm's count, and PyTorch loads them all the same.
void add_batch_counts(StateDict& given, const StateDict& own) {
  for (const auto& [name, tensor] : own) {
    if (name.ends_with("num_batches_tracked") && !given.contains(name)) given.set(name, tensor.clone());
  }
}

void load_weights(const InitFrom& source, Experiment& experiment) {
  StateDict given = data::load(source.file);
  if (has_int8_weights(source.file))
    fail("'{}' is quantized, and cannot be trained; name the run that it was made from",
         source.file.string());
  const StateDict own = experiment.model->state_dict();
  add_tied_names(given, own);
  add_batch_counts(given, own);
  std::vector<std::string> names = names_in(own);
  for (const auto& [name, tensor] : given) {
    if (!own.contains(name)) names.push_back(name);
  }
  try {
    experiment.model->load_state_dict(given, {.skip = match_names(source.skip, "init_from.skip", names)});
  } catch (const ConfigError&) {
    throw;
  } catch (const Error& error) {
    fail("'{}': {}\nTo load the rest, list these names in init_from.skip", source.file.string(),
         error.what());
  }
  if (const auto name = first_not_finite(*experiment.model)) {
    fail("'{}': {} is not finite as float32; use other weights, or list it in init_from.skip",
         source.file.string(), *name);
  }
  const std::optional<InputFormat> saved = saved_input_format(source.file);
  if (saved && !saved->vocabulary.empty() && !experiment.data.vocabulary.empty() &&
      saved->vocabulary != experiment.data.vocabulary) {
    experiment.warnings.emplace_back(
        "init_from: its weights were trained with another vocabulary; skip those that hold a row for each "
        "character, or give data.vocabulary");
  }
}

}  // namespace

Schema init_from_schema() {
  return schema::any_of({schema::path(), schema::object({schema::required("path", schema::path()),
                                                         {"skip", patterns_schema(), Json::List()}})});
}

void inherit_vocabulary(const Section& config) {
  if (config["init_from"].is_null() || !config["data"].contains("vocabulary")) return;
  blame("init_from", [&] {
    const InitFrom source(config["init_from"]);
    const bool skips =
        source.skip.kind() == Json::Kind::list ? !source.skip.list().empty() : !source.skip.is_null();
    const std::optional<InputFormat> saved = saved_input_format(source.file);
    if (skips || !saved || saved->vocabulary.empty()) return;
    config.section("data").value_or("vocabulary", data::to_utf8(saved->vocabulary));
  });
}

void start_weights(const Section& config, Experiment& experiment) {
  nn::Module& model = *experiment.model;
  if (model.parameters().empty()) config.refuse("model", "has no parameters to train; add a linear layer");
  if (!config["init_from"].is_null())
    blame("init_from", [&] { load_weights(InitFrom(config["init_from"]), experiment); });
  for (const std::string& name : match_names(config["freeze"], "freeze", names_in(model.state_dict())))
    model.freeze(name);
  if (std::ranges::none_of(model.parameters(), &Tensor::requires_grad))
    config.refuse("freeze", "leaves no parameter to train; freeze fewer");
}

std::optional<std::string> first_not_finite(const nn::Module& model) {
  for (const auto& [name, tensor] : model.state_dict()) {
    if (!isfinite(tensor).all().item<bool>()) return name;
  }
  return {};
}

void save_weights(const Experiment& experiment, const std::filesystem::path& file) {
  data::save(experiment.model->state_dict(), file,
             {.metadata = {{"format", "pt"},  // tools take this to mean PyTorch's names and layouts
                           {version_key, std::to_string(run_format_version)},
                           {input_key, to_string(experiment.preprocessing.format().to_json())}}});
}

void save_int8_weights(const StateDict& weights, const InputFormat& input,
                       const std::filesystem::path& file) {
  data::save(weights, file,
             {.metadata = {{version_key, std::to_string(run_format_version)},
                           {int8_key, std::to_string(int8_format_version)},
                           {input_key, to_string(input.to_json())}}});
}

bool has_int8_weights(const std::filesystem::path& file) {
  const data::Metadata metadata = data::load_metadata(file);
  if (!metadata.contains(int8_key)) return false;
  if (metadata.at(int8_key) != std::to_string(int8_format_version)) {
    fail("'{}' has the int8 format version {}, and this reel reads {}; use the reel that wrote it",
         file.string(), Json(metadata.at(int8_key)), int8_format_version);
  }
  return true;
}

std::optional<InputFormat> saved_input_format(const std::filesystem::path& file) {
  const data::Metadata metadata = data::load_metadata(file);
  if (!metadata.contains(version_key) || !metadata.contains(input_key)) return {};
  if (metadata.at(version_key) != std::to_string(run_format_version)) {
    fail("'{}' has the format version {}, and this reel reads {}; use the reel that wrote it", file.string(),
         Json(metadata.at(version_key)), run_format_version);
  }
  try {
    return InputFormat::from_json(Json::parse(metadata.at(input_key)));
  } catch (const Error& error) {
    fail("'{}' has damaged metadata in {}: {}", file.string(), input_key, error.what());
  }
}

}  // namespace reel::experiment
