#include "reel/experiment/starter_config.hpp"

#include <algorithm>

#include "config/json_file.hpp"
#include "config/json_lists.hpp"
#include "config/wording.hpp"
#include "csv/csv_file.hpp"
#include "data/common_options.hpp"
#include "data/idx_folder.hpp"
#include "defaults.hpp"
#include "reel/core/fail.hpp"
#include "reel/experiment/experiment.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

const char* type_of(const fs::path& path, bool has_target) {
  if (!is_there(path))
    fail("'{}' does not exist; name a CSV file, a folder of images or a file of arrays", path.string());
  std::error_code ignored;
  if (is_directory(path, ignored)) return is_idx_folder(path) ? "idx" : "image_folder";
  const std::string extension = extension_of(path);
  if (extension == ".npz" || extension == ".safetensors") return "arrays";
  return (extension == ".txt" || extension == ".md") && !has_target ? "text" : "csv";
}

std::string guess_target(const Json& options) {
  const std::vector<std::string> names = CsvFile(options["path"].string(), options).table.names();
  for (const char* usual : {"target", "label", "class"}) {
    const auto found = std::ranges::find(names, std::string(usual), column_key);
    if (found != names.end()) return *found;
  }
  return names.back();
}

Json only(const Json& values, std::initializer_list<const char*> keys) {
  Json kept = Json::Object();
  for (const char* key : keys) {
    if (!values[key].is_null()) kept.slot(key) = values[key];
  }
  return kept;
}

/// Each column's kind, so that it can be changed in place. A wide table's would drown the rest.
void write_columns(Json& options, const Json& encoding) {
  constexpr std::size_t most_listed = 50;
  const Json::Object& verdicts = encoding["verdicts"].object();
  if (!options["columns"].is_null() ||
      std::max(verdicts.size(), encoding["columns"].list().size()) > most_listed)
    return;
  Json kinds = Json::Object();
  for (const auto& [name, verdict] : verdicts) {
    if (verdict.string().starts_with("left out")) kinds.slot(name) = "ignore";
    for (const Json& column : encoding["columns"].list()) {
      if (column["name"].string() == name) kinds.slot(name) = column["kind"];
    }
  }
  options.slot("columns") = kinds;
}

}  // namespace

StarterConfig starter_config(const fs::path& data, const StarterOptions& options) {
  const std::string type = type_of(data, !options.target.empty());
  Json described = Json::Object{{"type", type}, {"path", absolute(data).lexically_normal().string()}};
  if (!options.target.empty())
    described.slot("target") = options.target.size() == 1 ? Json(options.target[0]) : list_of(options.target);
  if (type == "image_folder" || type == "idx") described.slot("normalize") = true;
  Config config(Json::Object{{"data", described}});
  for (const std::string& assignment : options.assignments) config.set(assignment);
  std::vector<std::string> notes;
  if (type == "csv" && config.values()["data"]["target"].is_null()) {
    config.set("data.target", guess_target(config.values()["data"]));
    notes.push_back(
        text("the target is taken to be {}; name another with --target", config.values()["data"]["target"]));
  }

  if (type == "text") notes.emplace_back("the file is taken for a text; if it is a table, give --target");
  const Experiment experiment = [&] {
    try {
      return prepare(config);
    } catch (const Error& error) {
      if (notes.empty()) throw;
      fail("{} ({})", error.what(), notes[0]);
    }
  }();
  notes.insert(notes.end(), experiment.data.notes.begin(), experiment.data.notes.end());
  notes.insert(notes.end(), experiment.warnings.begin(), experiment.warnings.end());
  Json written = config.values();
  const auto fill = [&](const char* key, const Json& usual) {
    Json& part = written.slot(key);
    for (const auto& [name, value] : usual.object()) {
      if (part.is_null() || !part.contains(name)) part.slot(name) = value;
    }
  };
  const Json& full = experiment.config;
  fill("data", only(full["data"], {"size", "context"}));
  if (!experiment.data.encoding.is_null() && experiment.data.encoding.contains("columns"))
    write_columns(written.slot("data"), experiment.data.encoding);
  if (written["model"].is_null())
    written.slot("model") =
        default_model(experiment.data, rebuilds_input(Section(written.slot("data"), "data")));
  fill("loss", only(full["loss"], {"type"}));
  fill("optimizer", only(full["optimizer"], {"type", "lr"}));
  fill("train", only(full["train"], {"epochs", "batch_size", "early_stopping"}));
  return {written, notes};
}

}  // namespace reel::experiment
