#include "run/records.hpp"

#include <ctime>
#include <limits>

#include "reel/core/fail.hpp"
#include "run/event_file.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

struct Start {
  Json::List records;
  std::uintmax_t bytes = 0;
};

Start read_start(const fs::path& file, std::int64_t most) {
  Start start;
  std::ifstream lines(file, std::ios::binary);
  for (std::string line; std::ssize(start.records) < most && std::getline(lines, line) && !lines.eof();) {
    try {
      Json record = Json::parse(line);
      if (record["step"].integer() < 0 || record["split"].string().empty()) break;
      start.records.push_back(std::move(record));
    } catch (const Error&) {
      break;  // what a kill or a full disk left of its line
    }
    start.bytes += line.size() + 1;
  }
  return start;
}

}  // namespace

Records::Records(const RunFolder& folder, std::int64_t kept) : folder_(folder.path()) {
  const Start start = read_start(folder.metrics(), kept);
  size_ = std::ssize(start.records);
  resize_file(folder.metrics(), start.bytes);
  lines_.open(folder.metrics(), std::ios::app | std::ios::binary);

  // A file of a new name, since a running TensorBoard does not notice that an old one has shrunk.
  create_directories(folder.tensorboard());
  for (const fs::directory_entry& old : fs::directory_iterator(folder.tensorboard())) {
    if (old.path().extension() == ".reel") remove(old.path());
  }
  events_.open(folder.tensorboard() / text("events.out.tfevents.{}.reel", std::time(nullptr)),
               std::ios::binary);
  events_ << first_event();
  for (const Json& record : start.records) events_ << event_of(record);
  flush();
}

void Records::append(const Json& record) {
  lines_ << to_string(record) + "\n";
  events_ << event_of(record);
  flush();
  ++size_;
}

void Records::flush() {
  if (!lines_.flush()) fail("cannot write '{}'; is the disk full?", (folder_ / "metrics.jsonl").string());
  if (!events_.flush()) fail("cannot write in '{}'; is the disk full?", (folder_ / "tensorboard").string());
}

Json::List read_records(const RunFolder& folder) {
  return read_start(folder.metrics(), std::numeric_limits<std::int64_t>::max()).records;
}

}  // namespace reel::experiment
