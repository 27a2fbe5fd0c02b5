#pragma once

#include <filesystem>
#include <memory>
#include <string_view>
#include <utility>

namespace reel::experiment {

/// The version of the files in a run folder. It rises when a reader of the old ones would go wrong.
inline constexpr int run_format_version = 1;

/// The folder of one run. One that was made or resumed keeps other processes out until its last copy goes.
class RunFolder {
 public:
  /// Makes the folder if need be. Throws Error, and leaves nothing behind, if it cannot or a run is there.
  static RunFolder create(const std::filesystem::path& path);
  /// The same, but a run may be there, and `train` goes on with it.
  static RunFolder resume(const std::filesystem::path& path);
  /// A new folder in `parent`, called NAME-DATE-TIME.
  static RunFolder create_under(const std::filesystem::path& parent, std::string_view name);
  /// That of a finished run, or a sweep's best. Throws Error if it is neither.
  static RunFolder open(const std::filesystem::path& path);
  /// That of a run in any state, to read.
  static RunFolder open_any(const std::filesystem::path& path);

  // The folder, and the files that it may hold.
  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path config() const { return path_ / "config.json"; }
  std::filesystem::path metrics() const { return path_ / "metrics.jsonl"; }
  std::filesystem::path summary() const { return path_ / "summary.json"; }
  std::filesystem::path model() const { return path_ / "model.safetensors"; }
  std::filesystem::path preprocessing() const { return path_ / "preprocessing.json"; }
  std::filesystem::path checkpoint() const { return path_ / "checkpoint.safetensors"; }
  std::filesystem::path examples() const { return path_ / "examples.json"; }
  std::filesystem::path report() const { return path_ / "report.html"; }
  std::filesystem::path tensorboard() const { return path_ / "tensorboard"; }
  std::filesystem::path log() const { return path_ / "train.log"; }
  std::filesystem::path profile() const { return path_ / "profile.txt"; }
  std::filesystem::path trace() const { return path_ / "trace.json"; }

 private:
  explicit RunFolder(std::filesystem::path path) : path_(std::move(path)) {}
  /// False when a run is there.
  bool claim();

  std::filesystem::path path_;
  std::shared_ptr<const void> lock_;
};

/// The latest NAME-DATE-TIME in `parent`, or else a new such path.
std::filesystem::path latest_folder(const std::filesystem::path& parent, std::string_view name);
/// A NAME-DATE-TIME in `parent` that does not exist.
std::filesystem::path unused_folder(const std::filesystem::path& parent, std::string_view name);

}  // namespace reel::experiment
