#include "images/image_files.hpp"

#include <algorithm>

#include "config/wording.hpp"
#include "csv/names.hpp"
#include "reel/core/fail.hpp"

namespace reel::experiment {
namespace {

namespace fs = std::filesystem;

bool has_extension(const fs::path& file, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, extension_of(file)) > 0;
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return is_directory(path, ignored);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error)) {
    const std::string name = next->path().filename().string();
    if (!name.starts_with('.') && name != "__MACOSX" && name != "@eaDir") entries.push_back(next->path());
  }
  if (error) fail("the folder '{}' cannot be read: {}; check the path", folder.string(), error.message());
  std::ranges::sort(entries, {}, [](const fs::path& path) -> const std::string& { return path.native(); });
  return entries;
}

}  // namespace

bool is_image_name(const fs::path& file) {
  return has_extension(file, {".png", ".jpg", ".jpeg", ".jpe", ".jfif"});
}

std::vector<fs::path> subfolders(const fs::path& folder) {
  std::vector<fs::path> entries = entries_of(folder);
  std::erase_if(entries, [](const fs::path& entry) { return !is_folder(entry); });
  return entries;
}

void FoundImages::search(const fs::path& folder, int depth) {
  constexpr int deepest = 32;
  if (depth > deepest)
    fail("'{}' is more than {} folders deep; does a link lead in a circle?", folder.string(), deepest);
  for (const fs::path& entry : entries_of(folder)) {
    if (is_folder(entry)) {
      search(entry, depth + 1);
    } else if (is_image_name(entry)) {
      files.push_back(entry);
    } else if (has_extension(entry, {".gif", ".bmp", ".webp", ".heic", ".heif", ".avif", ".tif", ".tiff"})) {
      unreadable.push_back(entry);
    }
  }
}

void FoundImages::warn_of_unreadable(std::vector<std::string>& warnings) const {
  if (unreadable.empty()) return;
  warnings.push_back(text("left out {} in a format other than PNG and JPEG, such as '{}'",
                          counted(std::ssize(unreadable), "image"), unreadable[0].string()));
}

}  // namespace reel::experiment
