#include "run/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/basic_file_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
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

Log::Log(const std::filesystem::path& file, LogLevel console_level)
    : file_(make_logger(open_file(file), std::min(console_level, LogLevel::info), "%Y-%m-%d %T.%e %l: %v")),
      console_(make_logger(std::make_shared<spdlog::sinks::stderr_sink_st>(), console_level, "%T %l: %v")),
      has_status_line_(console_level <= LogLevel::info && can_redraw()) {}

Log::~Log() {
  if (!status_.empty()) redraw("");
}

void Log::write(LogLevel level, const std::string& message) {
  write_to_file(level, message);
  if (!status_.empty()) redraw("");
  console_->log(to_spdlog(level), spdlog::string_view_t(message));
  if (!status_.empty()) redraw(status_);
}

void Log::write_to_file(LogLevel level, const std::string& message) {
  file_->log(to_spdlog(level), spdlog::string_view_t(message));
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
