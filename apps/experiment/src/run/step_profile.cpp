#include "run/step_profile.hpp"

#include <sstream>

#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"

namespace reel::experiment {

void report_profile(const inspect::Profile& profile, double run_seconds, const RunFolder& folder, Log& log) {
  const std::string table =
      text("{}the training steps took {:.1f}% of the run, and evaluation and logging the rest", profile,
           100 * profile.seconds() / run_seconds);
  data::write_text(folder.profile(), table + "\n");
  std::ostringstream trace;
  profile.write_chrome_trace(trace);
  data::write_text(folder.trace(), trace.str());
  log.write(LogLevel::info, text("profile, with a trace in {}:\n{}", folder.trace().string(), table));
}

}  // namespace reel::experiment
