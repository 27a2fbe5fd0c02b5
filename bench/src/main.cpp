// reel-bench: times one workload and prints a line of JSON.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <exception>
#include <map>
#include <optional>
#include <reel/inspect/checker.hpp>
#include <reel/reel.hpp>
#include <set>
#include <string>

#include "timing.hpp"
#include "workloads.hpp"

namespace reel::bench {
namespace {

constexpr int bad_usage = 2;

const std::map<std::string, Record (*)(const Settings&)> workloads = {
    {"tiny", time_tiny},
    {"mlp", time_mlp},
    {"cnn", time_cnn},
    {"gpt", time_gpt},
    {"lstm", time_lstm},
    {"tape", time_tape},
    {"matmul", time_matmul},
    {"conv", time_conv},
    {"peak", time_peak},
    {"ops", time_ops},
    {"gpt-large", time_gpt_large},
    {"cnn-nchw", time_cnn_nchw},
    {"resnet18", time_resnet18},
    {"separable", time_separable},
    {"mlp-infer", time_mlp_inference},
    {"cnn-infer", time_cnn_inference},
    {"cnn-int8-infer", time_cnn_int8_inference},
    {"resnet18-infer", time_resnet18_inference},
};

const std::map<std::string, DType> precisions = {{"fp32", float32}, {"bf16", bfloat16}, {"fp16", float16}};

bool is_training(const std::string& workload) {
  return !workload.ends_with("-infer") &&
         !std::set<std::string>{"tape", "matmul", "conv", "peak", "ops"}.contains(workload);
}

Device usable_device(const std::string& name) {
  try {
    return empty({1}, {.device = name == "auto" ? Device::best() : Device(name)}).device();
  } catch (const Error& error) {
    throw CLI::ValidationError("--device " + name, error.what());
  }
}

int run(int argc, char** argv) {
  std::string workload;
  std::string precision = "fp32";
  std::string device = "cpu";
  int threads = get_num_threads();
  bool check = false;
  Settings settings;

  CLI::App app("Times one workload and prints a line of JSON.", "reel-bench");
  app.option_defaults()->always_capture_default();
  app.add_option("workload", workload)->required()->check(CLI::IsMember(workloads));
  app.add_option("--precision", precision, "Autocast to bf16, or to fp16 with loss scaling")
      ->check(CLI::IsMember(precisions));
  app.add_option("--device", device, "cpu, cuda, cuda:N or auto");
  app.add_option("--threads", threads, "CPU threads")->check(CLI::Range(1, 4096));
  app.add_option("--seconds", settings.seconds, "How long to take samples")->check(CLI::Range(0.001, 3600.0));
  app.add_option("--batch-factor", settings.batch_factor, "Multiplies a training workload's batch")
      ->check(CLI::Range(1, 100));
  app.add_flag("--check", check, "Run under the mistake checker");
  try {
    app.parse(argc, argv);
    settings.precision = precisions.at(precision);
    if (settings.precision != float32 &&
        (workload == "peak" || workload == "ops" || workload == "tape" || workload == "cnn-int8-infer"))
      throw CLI::ValidationError("--precision " + precision, workload + " has only fp32");
    if (std::isnan(settings.seconds)) throw CLI::ValidationError("--seconds", "it must be a number");
    if (settings.batch_factor != 1 && !is_training(workload))
      throw CLI::ValidationError("--batch-factor", workload + " is not a training workload");
    settings.device = usable_device(device);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : bad_usage;
  }

  set_num_threads(threads);
  manual_seed(0);
  Record record;
  record.add("workload", workload).add("precision", precision).add("device", to_string(settings.device));
  record.add("threads", get_num_threads())
      .add("simd", simd_target())
      .add_flag("native_bf16", has_native_bf16());
  if (settings.batch_factor != 1) record.add("batch_factor", settings.batch_factor);
  std::optional<inspect::Checker> checker;
  if (check) {
    record.add_flag("check", true);
    checker.emplace();
  }
  record.merge(workloads.at(workload)(settings));
  fmt::print("{}\n", record.add("peak_resident_mb", peak_resident_mb()).json());
  return 0;
}

}  // namespace
}  // namespace reel::bench

int main(int argc, char** argv) {
  try {
    return reel::bench::run(argc, argv);
  } catch (const std::exception& error) {
    fmt::print(stderr, "reel-bench: {}\n", error.what());
    return 1;
  }
}
