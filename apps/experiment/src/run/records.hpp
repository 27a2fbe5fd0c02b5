#pragma once

#include <cstdint>
#include <fstream>

#include "reel/experiment/json.hpp"
#include "reel/experiment/run_folder.hpp"

namespace reel::experiment {

/// A run's records, in metrics.jsonl and for TensorBoard. Each is flushed whole, so that both can be followed
/// while they grow.
class Records {
 public:
  /// Keeps the first `kept` that are there. The others came after the checkpoint, and will come again.
  Records(const RunFolder& folder, std::int64_t kept);

  void append(const Json& record);
  std::int64_t size() const { return size_; }

 private:
  void flush();

  std::filesystem::path folder_;
  std::ofstream lines_;
  std::ofstream events_;
  std::int64_t size_ = 0;
};

/// Those of a run, up to the first that is not whole.
Json::List read_records(const RunFolder& folder);

}  // namespace reel::experiment
