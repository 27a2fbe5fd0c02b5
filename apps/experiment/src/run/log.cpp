#include "run/log.hpp"

// A copy under another name, or the linker would mix it with a host program's, built with other settings.
#define spdlog reel_spdlog  // NOLINT(readability-identifier-naming)

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

spdlog::level::level_enum to_spdlog(LogLevel level) {
  constexpr spdlog::level::level_enum levels[] = {spdlog::level::trace, spdlog::level::debug,
                                                  spdlog::level::info,  spdlog::level::warn,
                                                  spdlog::level::err,   spdlog::level::off};
  return levels[static_cast<int>(level)];
}

std::unique_ptr<spdlog::logger> make_logger(spdlog::sink_ptr sink, LogLevel level, const char* pattern) {
  auto logger = std::make_unique<spdlog::logger>("reel", std::move(sink));
  logger->set_pattern(pattern);
  logger->set_level(to_spdlog(level));
  logger->flush_on(spdlog::level::trace);
  return logger;
}

spdlog::sink_ptr open_file(const std::filesystem::path& file) {
  try {
    return std::make_shared<spdlog::sinks::basic_file_sink_st>(file.string());
  } catch (const spdlog::spdlog_ex& error) {
    fail("cannot write '{}': {}", file.string(), error.what());
  }
}

bool can_redraw() {
  const char* terminal = std::getenv("TERM");
  return ::isatty(STDERR_FILENO) != 0 && (!terminal || std::string_view(terminal) != "dumb");
}

/// Overwrites the cursor's line, and erases what is left of it.
void redraw(const std::string& line) { std::fputs(("\r" + line + "\x1b[K").c_str(), stderr); }

}  // namespace

struct Log::Loggers {
  std::unique_ptr<spdlog::logger> file;
  std::unique_ptr<spdlog::logger> console;
};

Log::Log(const std::filesystem::path& file, const TrainOptions& options)
    : loggers_(std::make_unique<Loggers>()),
      options_(options),
      has_status_line_(options.log_level <= LogLevel::info && can_redraw()) {
  loggers_->file =
      make_logger(open_file(file), std::min(options.log_level, LogLevel::info), "%Y-%m-%d %T.%e %l: %v");
  loggers_->console =
      make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>(), options.log_level, "%T %l: %v");
}

Log::~Log() {
  if (!status_.empty()) redraw("");
}

void Log::write(LogLevel level, const std::string& message) {
  write_to_file(level, message);
  if (!status_.empty()) redraw("");
  loggers_->console->log(to_spdlog(level), spdlog::string_view_t(message));
  if (!status_.empty()) redraw(status_);
}

void Log::write_to_file(LogLevel level, const std::string& message) {
  if (!loggers_->file->should_log(to_spdlog(level))) return;
  loggers_->file->log(to_spdlog(level), spdlog::string_view_t(message));
  if (options_.on_log) options_.on_log(level, message);
}

int Log::status_width() {
  winsize window{};
  const bool known = ::ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col > 0;
  return (known ? window.ws_col : 80) - 1;
}

void Log::show_status(std::string line) {
  status_ = std::move(line);
  redraw(status_);
}

}  // namespace reel::experiment
