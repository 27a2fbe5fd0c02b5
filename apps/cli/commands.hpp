#pragma once

#include <cstdint>
#include <iostream>
#include <optional>
#include <string>
#include <vector>

#include "reel/core/device.hpp"
#include "reel/core/error.hpp"

// The commands, apart from the parsing of their arguments.

namespace reel::cli {

/// Bad usage, config or data, which has an exit status of its own.
class BadInput : public Error {
 public:
  using Error::Error;
};

/// Runs `action`, in which a `Fault` is the user's.
template <class Fault = Error, class Action>
auto blame_input(const Action& action) {
  try {
    return action();
  } catch (const Fault& error) {
    throw BadInput(error.what());
  }
}

/// A line for each on standard error.
inline void tell(const std::vector<std::string>& lines, const char* prefix = "") {
  for (const std::string& line : lines) std::cerr << prefix << line << '\n';
}

/// From "auto" or a device's name. Throws BadInput, with the reason, for one that cannot be used.
Device usable_device(const std::string& name);

/// In the order of experiment::LogLevel.
inline const std::vector<std::string> log_levels = {"trace", "debug", "info", "warn", "error", "off"};

/// `--check` and `--check-off`
struct CheckArguments {
  bool is_on = false;
  std::vector<std::string> off;
};

/// Also those of a sweep.
struct TrainArguments {
  std::string config;
  std::optional<std::string> out;
  std::vector<std::string> assignments;
  std::string log_level = "info";
  bool profile = false;
  CheckArguments check;
  bool resume = false;
  bool dry_run = false;
};

struct InitArguments {
  std::string data;
  std::vector<std::string> target;
  std::vector<std::string> assignments;
};

struct NewDataArguments {
  std::string run;
  std::string data;
  std::vector<std::string> assignments;
  std::string device = "auto";
};

struct PredictArguments : NewDataArguments {
  std::vector<std::string> keep;
  std::optional<double> threshold;
  std::string layer;
  std::optional<std::string> out;
};

struct QuantizeArguments {
  std::string run;
  std::string out;
  std::string data;
  std::vector<std::string> assignments;
  std::int64_t samples = 1024;
  std::vector<std::string> skip;
};

struct ReportArguments {
  std::vector<std::string> runs;
  std::optional<std::string> out;
};

struct GenerateArguments {
  std::string run;
  std::string prompt;
  std::int64_t length = 500;
  double temperature = 1;
  std::optional<std::int64_t> top_k;
  std::int64_t seed = 0;
  std::string device = "auto";
};

struct EvalArguments {
  std::optional<std::string> program;
  bool jsonl = false;
  CheckArguments check;
  std::string device = "cpu";
};

struct ExplainArguments {
  std::string program;
  std::optional<std::string> html;
  std::optional<std::string> dot;
  int max_nodes = 400;
  std::string device = "cpu";
};

/// Writes as it goes. Returns false if it has reported errors and gone on.
bool eval(const EvalArguments& arguments);

/// Writes as it goes, and throws Error at the end if a case failed.
void selftest(const std::string& device_name);

// Each returns what goes to standard output.
std::string train(const TrainArguments& arguments);
std::string sweep(const TrainArguments& arguments);
std::string init(const InitArguments& arguments);
std::string config_schema();
std::string test(const NewDataArguments& arguments);
std::string predict(const PredictArguments& arguments);
std::string quantize(const QuantizeArguments& arguments);
std::string report(const ReportArguments& arguments);
std::string generate(const GenerateArguments& arguments);
std::string explain(const ExplainArguments& arguments);
std::string info();

}  // namespace reel::cli
