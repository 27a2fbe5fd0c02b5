#include "reel/experiment/run_folder.hpp"

#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <system_error>
#include <vector>

#include "config/json_file.hpp"
#include "reel/core/fail.hpp"
#include "run/file_lock.hpp"
#include "sweep/sweep_file.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

/// The folders that making `path` would add, innermost first.
std::vector<fs::path> missing_folders(fs::path path) {
  std::vector<fs::path> missing;
  for (; path.has_relative_path() && !is_there(path); path = path.parent_path()) missing.push_back(path);
  return missing;
}

std::string timestamp() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return text("{}{:02}{:02}-{:02}{:02}{:02}", local.tm_year + 1900, local.tm_mon + 1, local.tm_mday,
              local.tm_hour, local.tm_min, local.tm_sec);
}

}  // namespace

bool RunFolder::claim() {
  for (const fs::path& file : {config(), summary(), model(), preprocessing(), checkpoint(), examples(),
                               report(), tensorboard(), log(), profile(), trace(), sweep_file(path_)}) {
    if (is_there(file)) return false;
  }
  const std::vector<fs::path> added = missing_folders(path_);
  std::error_code error;
  create_directories(path_, error);
  // Only one process can create the file, so two that start together cannot share the folder.
  if (!error) lock_ = lock_file(metrics(), Creation::must_be_new, error);
  if (!error) return true;
  if (error == std::errc::file_exists && is_there(metrics())) return false;
  for (const fs::path& folder : added) ::rmdir(folder.c_str());
  fail("cannot make the run folder '{}': {}; choose another with --out", path_.string(), error.message());
}

RunFolder RunFolder::create(const fs::path& path) {
  if (path.empty()) fail("the run folder's name is empty; give --out a folder");
  RunFolder folder(path);
  if (folder.claim()) return folder;
  std::error_code ignored;
  lock_file(folder.metrics(), Creation::none, ignored);  // throws if it is in use
  fail("'{}' already holds files of a run, and those are never overwritten; choose another --out{}",
       path.string(), is_there(folder.metrics()) ? ", or go on with it by --resume" : "");
}

RunFolder RunFolder::resume(const fs::path& path) {
  RunFolder folder(path);
  if (path.empty() || (!is_there(folder.metrics()) && !is_there(folder.checkpoint()))) return create(path);
  std::error_code error;
  folder.lock_ = lock_file(folder.metrics(), Creation::if_missing, error);
  if (error) fail("cannot write to the run folder '{}': {}", path.string(), error.message());
  return folder;
}

RunFolder RunFolder::open_any(const fs::path& path) {
  RunFolder folder(path);
  if (is_there(folder.model()) || is_there(folder.metrics())) return folder;
  fail("'{}' {}; name a folder that reel train has filled", path.string(),
       is_there(path) ? "is not a run's folder" : "does not exist");
}

RunFolder RunFolder::open(const fs::path& path) {
  RunFolder folder = open_any(is_there(sweep_file(path)) ? best_run_of(path) : path);
  if (is_there(folder.model())) return folder;
  fail(
      "'{}' has no model.safetensors, since its run has not finished; see its train.log, or go on with it by "
      "--resume",
      path.string());
}

RunFolder RunFolder::create_under(const fs::path& parent, std::string_view name) {
  RunFolder folder(unused_folder(parent, name));
  while (!folder.claim()) folder.path_ = unused_folder(parent, name);
  return folder;
}

fs::path unused_folder(const fs::path& parent, std::string_view name) {
  const std::string stem = text("{}-{}", name, timestamp());
  fs::path path = parent / stem;
  for (int attempt = 2; is_there(path); ++attempt) path = parent / text("{}-{}", stem, attempt);
  return path;
}

fs::path latest_folder(const fs::path& parent, std::string_view name) {
  const std::string start = text("{}-", name);
  fs::path latest;
  std::error_code error;
  for (fs::directory_iterator next(parent, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    std::string form = next->path().filename().string();
    if (!form.starts_with(start)) continue;
    std::ranges::replace_if(form.erase(0, start.size()), [](char c) { return c >= '0' && c <= '9'; }, '0');
    if (form.starts_with("00000000-000000")) latest = std::max(latest, next->path());
  }
  return latest.empty() ? unused_folder(parent, name) : latest;
}

}  // namespace reel::experiment
