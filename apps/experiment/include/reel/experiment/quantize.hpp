#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "reel/experiment/dataset.hpp"
#include "reel/experiment/registry.hpp"

// An int8 copy of a finished run: what `reel quantize` does.

namespace reel::experiment {

/// The version of a quantized run's weights, which their metadata has as `reel.int8_version`.
inline constexpr int int8_format_version = 1;

/// The options of `quantize_run`.
struct QuantizeRunOptions {
  /// How many samples, drawn at random, show each layer the range of its inputs.
  std::int64_t samples = 1024;
  /// Patterns (see `nn::name_matches`) of layers that stay in float32.
  std::vector<std::string> skip = {};
  /// Data to calibrate and to score on, as `test` takes it. When empty, the run's own data is read again.
  std::filesystem::path data = {};
  /// As TestOptions'.
  Json reading = Json::Object();
};

/// A quantized model that is still to be saved, and how it compares with the run's own.
class QuantizedRun {
 public:
  /// The metrics `before` and `after`, the `weight_bytes` of both, and which layers are `quantized`.
  const Json& comparison() const { return comparison_; }
  /// What the reader of the data had to guess, or left out.
  const std::vector<std::string>& warnings() const { return warnings_; }
  /// Writes a run folder. Throws Error, and changes nothing, if a run is there.
  void save(const std::filesystem::path& folder) const;

 private:
  friend QuantizedRun quantize_run(const std::filesystem::path&, const QuantizeRunOptions&, const Registry&);
  QuantizedRun() = default;

  Json comparison_;
  std::vector<std::string> warnings_;
  Json config_;
  Json preprocessing_;
  Json summary_;
  InputFormat input_;
  StateDict weights_;
};

/// Calibrates on the CPU, and writes no file. It leaves the default generator as it was.
QuantizedRun quantize_run(const std::filesystem::path& run, const QuantizeRunOptions& options = {},
                          const Registry& registry = Registry::built_in());

/// Whether a finished run's weights are int8, so that it predicts only on the CPU.
bool is_quantized_run(const std::filesystem::path& run);

}  // namespace reel::experiment
