// The commands that start from a finished run.

#include <algorithm>
#include <filesystem>

#include "commands.hpp"
#include "reel/data/files.hpp"
#include "reel/data/text_file.hpp"
#include "reel/experiment/generate.hpp"
#include "reel/experiment/new_data.hpp"
#include "reel/experiment/quantize.hpp"
#include "reel/experiment/report.hpp"

namespace reel::cli {
namespace {

namespace fs = std::filesystem;
using experiment::Json;

Json reading_of(const std::vector<std::string>& assignments) {
  experiment::Config config(Json::Object{{"data", Json::Object()}});
  for (const std::string& assignment : assignments) {
    if (!assignment.starts_with("data."))
      throw Error("--set " + assignment +
                  ": here it only says how to read a table, as in data.separator=tab");
    config.set(assignment);
  }
  return config.values()["data"];
}

/// In lower case.
std::string extension_of(const fs::path& file) {
  std::string extension = file.extension().string();
  for (char& letter : extension) letter = letter >= 'A' && letter <= 'Z' ? letter + ('a' - 'A') : letter;
  return extension;
}

/// Before the work is done, and so that no input is lost.
void check_out(const fs::path& out, const std::vector<std::string>& extensions, const fs::path& input = {}) {
  std::error_code ignored;
  if (std::ranges::count(extensions, extension_of(out)) == 0) {
    throw BadInput("--out " + out.string() + ": the name must end in " + extensions.front() +
                   (extensions.size() > 1 ? " or " + extensions.back() : ""));
  }
  if (equivalent(out, input, ignored))
    throw BadInput("--out " + out.string() + ": that file is data, and would be lost; choose another name");
  if (!is_directory(absolute(out).parent_path(), ignored))
    throw BadInput("--out " + out.string() + ": its folder does not exist");
}

/// "auto" is the CPU for a quantized run.
Device device_for(const std::string& run, const std::string& name) {
  const Device device = usable_device(name);
  const bool must_leave =
      name == "auto" && !device.is_cpu() && blame_input([&] { return experiment::is_quantized_run(run); });
  return must_leave ? Device() : device;
}

}  // namespace

std::string test(const NewDataArguments& arguments) {
  const Device device = device_for(arguments.run, arguments.device);
  const experiment::TestResult result = blame_input([&]() -> experiment::TestResult {
    if (arguments.data.empty()) return {experiment::stored_metrics(arguments.run)};
    return experiment::test(arguments.run, arguments.data, {device, reading_of(arguments.assignments)});
  });
  tell(result.warnings, "warning: ");
  return to_pretty_string(result.metrics) + "\n";
}

std::string predict(const PredictArguments& arguments) {
  const Device device = device_for(arguments.run, arguments.device);
  if (arguments.out) check_out(*arguments.out, {".csv", ".npy"}, arguments.data);
  const bool wants_array = arguments.out && extension_of(*arguments.out) == ".npy";
  if (wants_array && !arguments.keep.empty())
    throw BadInput("--keep needs CSV, as an .npy file holds only numbers");
  const experiment::FilePredictions result = blame_input([&] {
    experiment::Predictor predictor(arguments.run, {device, arguments.threshold});
    for (const char* key : {"path", "test_path"}) {
      const Json& file = predictor.trained().config["data"][key];
      if (arguments.out && !file.is_null()) check_out(*arguments.out, {".csv", ".npy"}, file.string());
    }
    return predict_file(predictor, arguments.data,
                        {arguments.keep, arguments.layer, reading_of(arguments.assignments)});
  });
  tell(result.warnings, "warning: ");
  if (!arguments.out) return result.to_csv();
  if (wants_array) {
    data::save_npy(result.array, *arguments.out);
  } else {
    data::write_text(*arguments.out, result.to_csv());
  }
  return "";
}

std::string generate(const GenerateArguments& arguments) {
  const experiment::GenerateOptions options{.prompt = arguments.prompt,
                                            .length = arguments.length,
                                            .temperature = arguments.temperature,
                                            .top_k = arguments.top_k,
                                            .seed = static_cast<std::uint64_t>(arguments.seed)};
  const Device device = device_for(arguments.run, arguments.device);
  return blame_input([&] {
    return arguments.prompt + generate(experiment::load_trained_model(arguments.run, device), options) + "\n";
  });
}

std::string quantize(const QuantizeArguments& arguments) {
  std::error_code ignored;
  if (arguments.out.empty() ||
      (fs::exists(arguments.out, ignored) &&
       !(fs::is_directory(arguments.out, ignored) && fs::is_empty(arguments.out, ignored))))
    throw BadInput("--out " + arguments.out + ": nothing is overwritten, so name a new or an empty folder");
  const experiment::QuantizedRun result = blame_input([&] {
    return experiment::quantize_run(arguments.run, {arguments.samples, arguments.skip, arguments.data,
                                                    reading_of(arguments.assignments)});
  });
  tell(result.warnings(), "warning: ");
  result.save(arguments.out);
  Json::Object shown = result.comparison().object();
  shown.insert(shown.begin(), {"run", arguments.out});
  return to_pretty_string(shown) + "\n";
}

std::string report(const ReportArguments& arguments) {
  if (arguments.out) check_out(*arguments.out, {".html"});
  std::string page =
      blame_input([&] { return experiment::report({arguments.runs.begin(), arguments.runs.end()}); });
  if (!arguments.out) return page;
  data::write_text(*arguments.out, page);
  return "";
}

}  // namespace reel::cli
