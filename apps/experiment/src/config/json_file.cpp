#include "config/json_file.hpp"

#include "reel/core/fail.hpp"
#include "reel/data/text_file.hpp"
#include "reel/experiment/run_folder.hpp"

namespace reel::experiment {

bool is_there(const std::filesystem::path& path) {
  std::error_code ignored;
  return exists(symlink_status(path, ignored));
}

Json read_stored(const std::filesystem::path& file) {
  constexpr std::size_t largest = std::size_t{1} << 30U;
  try {
    Json stored = Json::parse(data::read_text(file, largest));
    const Json& version = stored["format_version"];
    if (!version.is_null() && version.integer() != run_format_version) {
      fail("has the format version {}, and this reel reads {}; use the reel that wrote it", version,
           run_format_version);
    }
    return stored;
  } catch (const Error& error) {
    fail("'{}': {}", file.string(), error.what());
  }
}

void write_json(const std::filesystem::path& file, const Json& json) {
  data::write_text(file, to_pretty_string(json) + "\n");
}

}  // namespace reel::experiment
