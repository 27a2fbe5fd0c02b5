// A host with a header-only spdlog and an nlohmann/json of its own, both built otherwise than reel's.

#define JSON_DIAGNOSTICS 1
#define SPDLOG_FMT_EXTERNAL
#define SPDLOG_NO_ATOMIC_LEVELS
#define SPDLOG_LEVEL_NAMES {"host", "host", "host", "host", "host", "host", "host"}

#include <spdlog/spdlog.h>

#include <fstream>
#include <nlohmann/json.hpp>
#include <reel/experiment/runner.hpp>
#include <reel/reel.hpp>

int main(int, char** arguments) {
  spdlog::info("{}", nlohmann::json{{"host", 1}}.dump());
  reel::experiment::Experiment run = prepare(reel::experiment::Config::read(arguments[1]));
  train(run, reel::experiment::RunFolder::create("run"));

  std::string line;
  std::getline(std::ifstream("run/train.log"), line);
  return line.find(" info: ") == std::string::npos ? 1 : 0;  // the host's logger has not replaced reel's
}
