#include "run/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "reel/core/fail.hpp"

namespace reel::experiment {

std::shared_ptr<const void> lock_file(const std::filesystem::path& file, Creation creation,
                                      std::error_code& error) {
  constexpr int flags[] = {0, O_CREAT, O_CREAT | O_EXCL};
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CLOEXEC | flags[static_cast<int>(creation)], 0666);
  if (descriptor < 0) {
    error.assign(errno, std::generic_category());
    return nullptr;
  }
  std::shared_ptr<const void> lock(nullptr, [descriptor](const void*) { ::close(descriptor); });
  // The maker of a file waits, since another may be holding it for a moment only to see whether it is free.
  // A file system without locks gives another error, and is used all the same.
  if (::flock(descriptor, creation == Creation::must_be_new ? LOCK_EX : LOCK_EX | LOCK_NB) != 0 &&
      errno == EWOULDBLOCK) {
    fail("'{}' is locked, as another process is using it; wait for that one, or choose another --out",
         file.parent_path().string());
  }
  return lock;
}

}  // namespace reel::experiment
