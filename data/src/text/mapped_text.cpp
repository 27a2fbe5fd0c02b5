#include "text/mapped_text.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reel/data/unicode.hpp"

namespace reel::data {

std::optional<MappedText> map_utf8(const std::filesystem::path& file, std::size_t max_bytes) {
  constexpr std::size_t smallest = std::size_t{8} << 20U;
  std::error_code error;
  const std::size_t size = file_size(file, error);
  // The rest of the last page is zeros, so there must be a rest.
  if (error || size <= smallest || size > max_bytes || size % ::sysconf(_SC_PAGESIZE) == 0) return {};
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  void* const memory = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  ::close(descriptor);
  if (memory == MAP_FAILED) return {};
  MappedText mapped{{memory, [size](void* start) { ::munmap(start, size); }},
                    {static_cast<const char*>(memory), size}};

  if (mapped.utf8[0] == '\0' || mapped.utf8[1] == '\0') return {};  // UTF-16
  if (mapped.utf8.starts_with("\ufeff")) mapped.utf8.remove_prefix(3);
  std::string_view rest = mapped.utf8;
  for (skip_ascii(rest); !rest.empty(); skip_ascii(rest)) {
    if (take_character(rest) == bad_byte) return {};
  }
  return mapped;
}

}  // namespace reel::data
