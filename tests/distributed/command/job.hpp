#pragma once

#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "apps/arrays_run.hpp"

namespace reel::test {

/// `reel train CONFIG --out OUT --resume --set ...`
inline Words train_words(const std::string& config, const std::string& out, const Words& assignments = {}) {
  Words words{REEL_COMMAND, "train", config, "--out", out, "--resume"};
  for (const std::string& assignment : assignments) words.insert(words.end(), {"--set", assignment});
  return words;
}

/// mpirun in a workspace, with a command for each rank.
class Job {
 public:
  Job(const Workspace& space, const std::vector<Words>& commands) : space_(space) {
    std::string line = "cd '" + space.path().string() + "' && exec " REEL_MPIRUN;
    for (std::size_t rank = 0; rank < commands.size(); ++rank) {
      line += std::string(rank > 0 ? " :" : "") + " -n 1 sh -c 'echo $$ >\"$0\"; exec \"$@\"' '" +
              (streams_ / std::to_string(rank)).string() + "'";
      for (const std::string& word : commands[rank]) line += " '" + word + "'";
    }
    line += " </dev/null >'" + (streams_ / "out").string() + "' 2>'" + (streams_ / "err").string() + "'";
    const char* arguments[] = {"sh", "-c", line.c_str(), nullptr};
    REQUIRE_EQ(posix_spawnp(&mpirun_, "sh", nullptr, nullptr, const_cast<char**>(arguments), environ), 0);
  }
  Job(const Workspace& space, int ranks, const Words& command) : Job(space, std::vector(ranks, command)) {}
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job() {
    if (has_ended(WNOHANG)) return;
    kill(mpirun_, SIGTERM);
    has_ended(0);
  }

  /// Signals one rank, once the run has so many records.
  void signal_after(const std::string& run, std::ptrdiff_t records, int rank, int signal) {
    const std::string file = run + "/metrics.jsonl";
    while (!exists(space_ / file) || std::ranges::count(space_.read(file), '\n') < records) {
      REQUIRE_MESSAGE(!has_ended(WNOHANG), streams_.read("err"));
      usleep(1000);
    }
    kill(std::stoi(streams_.read(std::to_string(rank))), signal);
  }

  Outcome wait() {
    has_ended(0);
    return {WIFEXITED(status_) ? WEXITSTATUS(status_) : -1, streams_.read("out"), streams_.read("err")};
  }

  Outcome succeed() {
    Outcome outcome = wait();
    REQUIRE_MESSAGE(outcome.status == 0, outcome.err);
    return outcome;
  }

 private:
  bool has_ended(int options) {
    has_ended_ = has_ended_ || waitpid(mpirun_, &status_, options) == mpirun_;
    return has_ended_;
  }

  const Workspace& space_;
  TempFolder streams_;
  pid_t mpirun_ = 0;
  int status_ = 0;
  bool has_ended_ = false;
};

inline int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

}  // namespace reel::test
