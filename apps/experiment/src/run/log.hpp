#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "reel/experiment/train.hpp"

namespace reel::experiment {

/// Messages for people, to train.log, standard error and `on_log`. On a terminal a status line stays below
/// them.
class Log {
 public:
  Log(const std::filesystem::path& file, const TrainOptions& options);
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log();

  void write(LogLevel level, const std::string& message);
  /// For what reaches the console in another way.
  void write_to_file(LogLevel level, const std::string& message);

  bool has_status_line() const { return has_status_line_; }
  /// The characters that the status line can hold without wrapping.
  static int status_width();
  void show_status(std::string line);

 private:
  struct Loggers;

  std::unique_ptr<Loggers> loggers_;
  const TrainOptions& options_;
  bool has_status_line_;
  std::string status_;
};

}  // namespace reel::experiment
